package admission

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/manifest"
)

// reads is what some expressions read, including through their variables. It is found in their text, without compiling them.
type reads struct {
	// chains are the fields that they name, such as object.spec.replicas.
	chains [][]string
	// expressions is their text, in which to search for what no chain shows: a key in quotes, or a field of a macro's variable.
	expressions []string
}

func union(all ...reads) (joined reads) {
	for _, one := range all {
		joined.chains = append(joined.chains, one.chains...)
		joined.expressions = append(joined.expressions, one.expressions...)
	}
	slices.SortFunc(joined.chains, slices.Compare)
	slices.Sort(joined.expressions)
	return reads{slices.CompactFunc(joined.chains, slices.Equal), slices.Compact(joined.expressions)}
}

var readPatterns = sync.OnceValues(func() (literal, chain *regexp.Regexp) {
	return regexp.MustCompile(`(?s)\b[rR](?:"[^"]*"|'[^']*')|""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//[^\n]*`),
		regexp.MustCompile(`(?:^|[^\w.?])((?:object|oldObject|request|namespaceObject|authorizer|variables)\b(?:\s*\.\??\s*\w+)*)`)
})

// variableReads has what each variable of a policy reads.
type variableReads map[string]reads

func readsOfVariables(variables []registrationv1.Variable) variableReads {
	all := variableReads{}
	for _, variable := range variables {
		all[variable.Name] = all.of(variable.Expression)
	}
	return all
}

func (v variableReads) of(expression string) reads {
	literal, chain := readPatterns()
	found := []reads{{expressions: []string{expression}}}
	for _, match := range chain.FindAllStringSubmatch(literal.ReplaceAllString(expression, "''"), -1) {
		switch keys := strings.FieldsFunc(match[1], func(r rune) bool { return r == '.' || r == '?' || r <= ' ' }); {
		case keys[0] != "variables":
			found = append(found, reads{chains: [][]string{keys}})
		case len(keys) > 1:
			found = append(found, v[keys[1]])
		default:
			found = slices.AppendSeq(found, maps.Values(v))
		}
	}
	return union(found...)
}

// has reports whether some chain starts with the keys.
func (all reads) has(keys ...string) bool {
	startsSo := func(chain []string) bool { return len(chain) >= len(keys) && slices.Equal(chain[:len(keys)], keys) }
	return slices.ContainsFunc(all.chains, startsSo)
}

func (all reads) mentions(word string) bool {
	return slices.ContainsFunc(all.expressions, func(expression string) bool { return strings.Contains(expression, word) })
}

// fields returns the name of each field that is selected from anything.
func (all reads) fields() (names []string) {
	for _, expression := range all.expressions {
		names = append(names, kyverno.FieldsIn(expression)...)
	}
	return names
}

// unknownIn says what the expression needs that is not known of a request, or "".
func (all reads) unknownIn(r *review) string {
	isAllOfRequest := slices.ContainsFunc(all.chains, func(chain []string) bool { return len(chain) == 1 && chain[0] == "request" })
	switch {
	case all.has("authorizer"):
		return "needs the authorizer"
	case isAllOfRequest || all.has("request", "userInfo") || all.has("request", "options"):
		return "needs the requester"
	case r.Type.ClusterScoped:
	case r.assumed.namespace == nil && all.has("namespaceObject"):
		return "reads a Namespace that is not known"
	case r.Namespace == "" && (all.has("request", "namespace") || all.has("object", "metadata", "namespace")):
		return "reads the namespace, which is not set"
	}
	return ""
}

// doubtIn says why the server may see other values in the fields that are read, or "".
func (all reads) doubtIn(r *review) string {
	isBeyondMetadata := slices.ContainsFunc(all.chains, func(chain []string) bool {
		return chain[0] == "object" && (len(chain) == 1 || !slices.Contains([]string{"metadata", "kind", "apiVersion"}, chain[1]))
	})
	pod, isPod := r.object.(*core.Pod)
	service, isService := r.object.(*core.Service)
	either := func(keys ...string) bool {
		return all.has(slices.Concat([]string{"object"}, keys)...) || (r.old != nil && all.has(slices.Concat([]string{"oldObject"}, keys)...))
	}
	metadata := func(key string) bool { return either("metadata", key) }
	isNew := r.old == nil || r.OldIsWritten
	readsUnset := func(key string) bool { return all.has("object", "spec", key) && !r.stated("spec", key).IsSet() }
	mark := slices.IndexFunc(r.Marks, func(m deploy.Mark) bool { return m.ValueDoubt != "" && all.mentions(m.Key) })
	switch {
	case isBeyondMetadata && r.mayGainByDefault(all.fields()):
		return unknownDefaults
	case isService && r.old == nil && slices.ContainsFunc([]string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"}, readsUnset):
		return "the server fills in the Service's addresses first"
	case isService && all.readsUnallocatedPort(service):
		return "the server allocates the Service's node ports first"
	case metadata("managedFields") || metadata("resourceVersion") || (isNew && metadata("creationTimestamp")):
		return "it reads metadata that the server fills in"
	case r.old != nil && r.OldIsWritten && (either("status") || metadata("finalizers")):
		return "the old object as written does not show what the cluster has added"
	case mark >= 0:
		return r.Marks[mark].ValueDoubt
	case isPod && pod.Spec.Priority == nil && slices.ContainsFunc([]string{"priority", "preemptionPolicy"}, readsUnset):
		return "its PriorityClass is not known"
	}
	return ""
}

func (all reads) readsUnallocatedPort(service *core.Service) bool {
	if service.Spec.Type != core.ServiceTypeNodePort && service.Spec.Type != core.ServiceTypeLoadBalancer {
		return false
	}
	lacksNodePort := slices.ContainsFunc(service.Spec.Ports, func(port core.ServicePort) bool { return port.NodePort == 0 })
	lacksHealthPort := serviceutil.NeedsHealthCheck(service) && service.Spec.HealthCheckNodePort == 0
	return (lacksNodePort && all.mentions("nodePort")) || (lacksHealthPort && all.mentions("healthCheckNodePort"))
}

// field returns where to report a failure: the deepest field of the manifest that contains all that is read of the object.
func (all reads) field(r *review) manifest.Path {
	var common []string
	for _, chain := range all.chains {
		if chain[0] != "object" || (len(chain) > 1 && chain[1] == "kind") {
			continue
		}
		if common == nil {
			common = chain
		}
		shared := 0
		for shared < min(len(common), len(chain)) && common[shared] == chain[shared] {
			shared++
		}
		common = common[:shared]
	}
	for ; len(common) > 1; common = common[:len(common)-1] {
		if at := r.stated(common[1:]...); at.Exists {
			return at.Path
		}
	}
	return nil
}
