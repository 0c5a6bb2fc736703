package externalsecrets

import (
	"github.com/preadmit/preadmit/internal/kube/schema"
)

// defaults has none for v1: external-secrets 2.9 serves it too, and adds none.
// The other defaults of v1beta1 came while it was already served.
func defaults() []schema.TableRow {
	return []schema.TableRow{{
		Groups: []string{apiGroup}, Versions: []string{"v1beta1"}, Kind: "ExternalSecret",
		Defaults: []schema.TableDefault{{Path: "data[].remoteRef.conversionStrategy", Value: "Default"}},
	}}
}
