package report

import "github.com/preadmit/preadmit/internal/app"

// Lineage places an app of a plan. Unlike the names of its environment and cluster, it does not depend on what else is planned.
type Lineage struct {
	// Via has the root, and then each source on the way to the one that holds the Application.
	Via []*app.App
	// Destination is the cluster as the Application states it.
	Destination string
}
