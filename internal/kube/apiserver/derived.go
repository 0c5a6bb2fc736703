package apiserver

import (
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// withDerived adds to some paths those of the unstated fields that would take their values.
func withDerived(paths []manifest.Path, object map[string]any) []manifest.Path {
	all := slices.Clone(paths)
	for _, path := range paths {
		if path.Under("spec", "ports") && path.Last().Key == "port" {
			target := path[:len(path)-1].Key("targetPort")
			if _, isStated := target.In(object); !isStated {
				all = append(all, target)
			}
		}
	}
	return all
}

// isDerived reports whether the default at a path follows from other fields. The cases are the
// conditional defaults of https://github.com/kubernetes/kubernetes/tree/v1.37.0/pkg/apis, in each defaults.go.
func isDerived(kind string, path manifest.Path) bool {
	passes := func(keys ...string) bool {
		return slices.ContainsFunc(path, func(step manifest.Step) bool { return slices.Contains(keys, step.Key) })
	}
	switch kind {
	case "LimitRange":
		return passes("default", "defaultRequest")
	case "RoleBinding", "ClusterRoleBinding":
		return path.Under("subjects") && passes("apiGroup")
	case "NetworkPolicy":
		return passes("policyTypes")
	case "Service":
		return passes("targetPort", "externalTrafficPolicy")
	case "ResourceClaim", "ResourceClaimTemplate":
		return passes("count")
	case "CustomResourceDefinition":
		return path.Under("spec", "names")
	case "ReplicationController":
		if path.Under("spec", "selector") {
			return true
		}
	}
	return path.Last().Key != "apiGroup" &&
		passes("imagePullPolicy", "pullPolicy", "hostPort", "serviceAccount", "serviceAccountName", "dataSource", "dataSourceRef")
}
