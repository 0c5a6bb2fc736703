package kyverno

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ConfigName is the name that Kyverno's chart gives its ConfigMap, in a release of the same name.
const ConfigName = "kyverno"

// defaultFilters are what the chart exempts from all policies, as far as manifests have it.
const defaultFilters = "[*,kube-system,*][*,kube-public,*][*,kube-node-lease,*][*,kyverno,*]" +
	"[Event,*,*][Node,*,*][APIService,*,*][ReplicaSet,*,*]"

// Installation is the part of Kyverno's own setup that decides which requests and exceptions it heeds.
type Installation struct {
	// Webhooks selects the requests that reach Kyverno at all.
	Webhooks struct {
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
		ObjectSelector    *metav1.LabelSelector `json:"objectSelector"`
	}

	filters []filter
	// exempt has the users, groups and roles whose requests pass.
	exempt        []string
	hasConditions bool
	// flags are those of the admission controller, or nil if it is not known.
	flags []string
}

type filter struct{ kind, namespace, name string }

// FindInstallation looks for Kyverno's ConfigMap and Deployment among others. Without them, the chart's defaults are assumed.
func FindInstallation(configMaps, deployments []*manifest.Object) *Installation {
	found := &Installation{filters: readFilters(defaultFilters)}
	for _, o := range configMaps {
		if strings.HasSuffix(o.Name(), ConfigName) && o.Get("data", "resourceFilters").Exists {
			found.configure(o.Get("data").TextMap())
		}
	}
	for _, o := range deployments {
		if strings.HasSuffix(o.Name(), "kyverno-admission-controller") {
			for _, container := range o.Get("spec", "template", "spec", "containers").Items() {
				found.flags = append(found.flags, container.Get("args").Texts()...)
			}
		}
	}
	return found
}

func (in *Installation) configure(data map[string]string) {
	in.filters = readFilters(data["resourceFilters"])
	// Before 1.13 this was a list of one. Kyverno goes on without selectors that it cannot read.
	_ = json.Unmarshal([]byte(strings.Trim(data["webhooks"], "[] \n")), &in.Webhooks)
	for _, key := range []string{"excludeUsernames", "excludeGroups", "excludeRoles", "excludeClusterRoles"} {
		in.exempt = append(in.exempt, config.SplitList(data[key])...)
	}
	in.hasConditions = strings.Contains(data["matchConditions"], "expression")
}

// readFilters takes entries of the form [kind,namespace,name].
func readFilters(text string) (filters []filter) {
	for _, entry := range strings.Split(text, "[")[1:] {
		entry, _, _ = strings.Cut(entry, "]")
		parts := append(strings.Split(entry, ","), "", "")
		filters = append(filters, filter{parts[0], parts[1], parts[2]})
	}
	return filters
}

// Ignores reports whether resourceFilters exempts an object from every policy.
func (in *Installation) Ignores(kind schema.GroupVersionKind, namespace, name string) bool {
	isNamespace := kind.GroupKind() == schema.GroupKind{Kind: "Namespace"}
	return slices.ContainsFunc(in.filters, func(f filter) bool {
		isNamed := (matches(f.namespace, namespace) && matches(f.name, name)) || (isNamespace && matches(f.namespace, name))
		return isNamed && selectsKind(f.kind, kind)
	})
}

// Doubt says why a request may be exempt after all, or "". Kubernetes' own controllers send the Pods of a workload.
func (in *Installation) Doubt(isFromController bool) string {
	mayBeSender := func(name string) bool {
		return name != "system:nodes" && (isFromController || !strings.Contains(name, "kube-system"))
	}
	if in.hasConditions || slices.ContainsFunc(in.exempt, mayBeSender) {
		return "Kyverno's ConfigMap may exempt the sender"
	}
	return ""
}

// Heeds reports whether an exception in a namespace counts. Whoever writes one is taken to have turned them on, unless a flag says no.
func (in *Installation) Heeds(namespace string) bool {
	return !slices.ContainsFunc(in.flags, func(flag string) bool {
		only, isLimited := strings.CutPrefix(flag, "--exceptionNamespace=")
		return flag == "--enablePolicyException=false" || (isLimited && only != "" && only != "*" && only != namespace)
	})
}
