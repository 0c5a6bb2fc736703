package rbac

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	kubeschema "github.com/preadmit/preadmit/internal/kube/schema"
)

// builtinResources has the resources of the server's own groups, and the names that its authorizers ask about.
var builtinResources = map[string]string{
	"": "bindings componentstatuses configmaps endpoints events limitranges namespaces nodes persistentvolumeclaims persistentvolumes " +
		"pods podtemplates replicationcontrollers resourcequotas secrets serviceaccounts services users groups",
	"admissionregistration.k8s.io": "mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations " +
		"validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations",
	"apiextensions.k8s.io":         "customresourcedefinitions",
	"apiregistration.k8s.io":       "apiservices",
	"apps":                         "controllerrevisions daemonsets deployments replicasets statefulsets",
	"authentication.k8s.io":        "selfsubjectreviews tokenreviews uids userextras",
	"authorization.k8s.io":         "localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
	"autoscaling":                  "horizontalpodautoscalers",
	"batch":                        "cronjobs jobs",
	"certificates.k8s.io":          "certificatesigningrequests clustertrustbundles podcertificaterequests signers",
	"coordination.k8s.io":          "leasecandidates leases",
	"discovery.k8s.io":             "endpointslices",
	"events.k8s.io":                "events",
	"extensions":                   "",
	"flowcontrol.apiserver.k8s.io": "flowschemas prioritylevelconfigurations",
	"networking.k8s.io":            "ingressclasses ingresses ipaddresses networkpolicies servicecidrs",
	"node.k8s.io":                  "runtimeclasses",
	"policy":                       "poddisruptionbudgets",
	"rbac.authorization.k8s.io":    "clusterrolebindings clusterroles rolebindings roles",
	"resource.k8s.io":              "deviceclasses devicetaintrules resourceclaims resourceclaimtemplates resourceslices",
	"scheduling.k8s.io":            "priorityclasses",
	"storage.k8s.io":               "csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses",
}

// shortNames are what kubectl takes, and RBAC does not.
var shortNames = map[string]string{
	"cm": "configmaps", "crd": "customresourcedefinitions", "crds": "customresourcedefinitions", "deploy": "deployments",
	"hpa": "horizontalpodautoscalers", "ns": "namespaces", "pdb": "poddisruptionbudgets", "pv": "persistentvolumes",
	"pvc": "persistentvolumeclaims", "pvcs": "persistentvolumeclaims", "sa": "serviceaccounts", "sts": "statefulsets", "svc": "services",
}

var podSubresources = strings.Fields("attach binding ephemeralcontainers eviction exec finalizers log portforward proxy resize status")

// served has the resources of each group, as far as they are known.
type served map[string][]string

var builtins = sync.OnceValue(func() served {
	all := served{}
	for group, resources := range builtinResources {
		all[group] = strings.Fields(resources)
	}
	return all
})

// servedIn adds the CRDs of the input. A CRD's name is PLURAL.GROUP, so none has to be parsed.
func servedIn(pass *rule.Pass) served {
	return inventory.Memo(pass.Objects, "served resources", func() served {
		all := maps.Clone(builtins())
		for _, crd := range pass.Objects.OfKind(kubeschema.CRDKind.GroupKind()) {
			plural, group, _ := strings.Cut(crd.Name(), ".")
			all[group] = append(slices.Clip(all[group]), plural)
		}
		return all
	})
}

func isBuiltin(group string) bool {
	_, isListed := builtinResources[group]
	return isListed
}

// groupOf returns the first group that has a resource, and prefers the server's own.
func (s served) groupOf(resource string) (found string, isFound bool) {
	for group, resources := range s {
		isBetter := !isFound || (isBuiltin(group) && !isBuiltin(found)) || (isBuiltin(group) == isBuiltin(found) && group < found)
		if isBetter && slices.Contains(resources, resource) {
			found, isFound = group, true
		}
	}
	return found, isFound
}

// isSpellingOf reports whether a name is a resource's kind, singular or short name. A plural that is made the wrong way counts too.
func isSpellingOf(name, resource string) bool {
	name = strings.ToLower(name)
	stem := strings.TrimSuffix(strings.TrimSuffix(name, "s"), "y")
	return slices.Contains([]string{name, name + "s", name + "es", stem + "ies", shortNames[name]}, resource)
}
