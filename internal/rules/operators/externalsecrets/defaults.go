package externalsecrets

import (
	"github.com/preadmit/preadmit/internal/kube/schema"
)

// defaults lists only what every release that serves an API version adds. Release 2.9 adds no defaults to v1, and early
// releases did not have the other defaults of v1beta1.
func defaults() []schema.TableRow {
	return []schema.TableRow{{
		Groups: []string{apiGroup}, Versions: []string{"v1beta1"}, Kind: "ExternalSecret",
		Defaults: []schema.TableDefault{{Path: "data[].remoteRef.conversionStrategy", Value: "Default"}},
	}}
}
