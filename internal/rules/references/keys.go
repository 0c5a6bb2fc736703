package references

import (
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var missingKey = &rule.Rule{
	ID:      "references/missing-key",
	Summary: "Warns of a key that a Pod reads and that the ConfigMap or Secret of the input lacks.",
	Reason: "A container does not start while a key of its env, or an item of a mounted volume, is missing. A subPath that names no key " +
		"is mounted as an empty folder. The keys of a Secret also come from an ExternalSecret or SealedSecret that lists them all. The rule is " +
		"silent for an optional reference, and for an object that is empty or marked for a controller to fill in.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the key's name, add the key, or mark the reference optional.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Reads:    checks.KeyKinds,
	Run: whenComplete(func(pass *rule.Pass) {
		for _, reference := range inventory.ReferencesOf(pass.Object) {
			if reference.IsOptional {
				continue
			}
			for _, key := range reference.Keys {
				checks.WarnOfMissingKey(pass, reference.Target, key, "the container cannot start")
			}
			for _, path := range reference.SubPaths {
				namesKey := path.Text() != "." && !strings.Contains(path.Text(), "/") && !strings.HasPrefix(path.Text(), "..")
				if namesKey {
					checks.WarnOfMissingKey(pass, reference.Target, path, "an empty folder is mounted in place of the file")
				}
			}
		}
	}),
}
