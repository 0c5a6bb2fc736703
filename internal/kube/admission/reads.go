package admission

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/preadmit/preadmit/internal/manifest"
)

// reads is the chains of fields that an expression names, such as object.spec.replicas, with those of its variables.
type reads [][]string

var readPatterns = sync.OnceValues(func() (literal, chain *regexp.Regexp) {
	return regexp.MustCompile(`(?s)\b[rR](?:"[^"]*"|'[^']*')|""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//[^\n]*`),
		regexp.MustCompile(`(?:^|[^\w.?])((?:object|oldObject|request|namespaceObject|authorizer|variables)\b(?:\s*\.\??\s*\w+)*)`)
})

// mention opens a chain for one of telltales.
const mention = "mentions"

// telltales are looked for anywhere in an expression, since a chain does not follow a key in quotes or the variable of a macro.
var telltales = []string{"nodePort", "healthCheckNodePort", TrackingAnnotation, trackingLabel}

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
	var found reads
	for _, word := range telltales {
		if strings.Contains(expression, word) {
			found = append(found, []string{mention, word})
		}
	}
	for _, match := range chain.FindAllStringSubmatch(literal.ReplaceAllString(expression, "''"), -1) {
		switch keys := strings.FieldsFunc(match[1], func(r rune) bool { return r == '.' || r == '?' || r <= ' ' }); {
		case keys[0] != "variables":
			found = append(found, keys)
		case len(keys) > 1:
			found = append(found, v[keys[1]]...)
		default:
			for _, ofVariable := range v {
				found = append(found, ofVariable...)
			}
		}
	}
	slices.SortFunc(found, slices.Compare)
	return slices.CompactFunc(found, slices.Equal)
}

func (all reads) has(keys ...string) bool {
	return slices.ContainsFunc(all, func(chain []string) bool { return len(chain) >= len(keys) && slices.Equal(chain[:len(keys)], keys) })
}

// unknownIn says what the expression needs that is not known of a request, or "".
func (all reads) unknownIn(r *review) string {
	isWholeRequest := slices.ContainsFunc(all, func(chain []string) bool { return len(chain) == 1 && chain[0] == "request" })
	switch {
	case all.has("authorizer"):
		return "needs the authorizer"
	case isWholeRequest || all.has("request", "userInfo") || all.has("request", "options"):
		return "needs the requester"
	case r.Known.ClusterScoped:
	case r.assumed.namespace == nil && all.has("namespaceObject"):
		return "reads a Namespace that is not known"
	case r.Namespace == "" && (all.has("request", "namespace") || all.has("object", "metadata", "namespace")):
		return "reads the namespace, which is not set"
	}
	return ""
}

// doubtIn says why the server may see other values in the fields that are read, or "".
func (all reads) doubtIn(r *review) string {
	isBeyondMetadata := slices.ContainsFunc(all, func(chain []string) bool {
		return chain[0] == "object" && (len(chain) == 1 || !slices.Contains([]string{"metadata", "kind", "apiVersion"}, chain[1]))
	})
	pod, isPod := r.object.(*core.Pod)
	service, isService := r.object.(*core.Service)
	either := func(keys ...string) bool {
		return all.has(slices.Concat([]string{"object"}, keys)...) || (r.old != nil && all.has(slices.Concat([]string{"oldObject"}, keys)...))
	}
	metadata := func(key string) bool { return either("metadata", key) }
	isNew := r.old == nil || r.OldIsWritten
	switch spec := func(key string) bool { return all.has("object", "spec", key) && !r.stated("spec", key).IsSet() }; {
	case r.Known.Steps == nil && isBeyondMetadata:
		return "the defaults of its CRD are not known"
	case isService && r.old == nil && slices.ContainsFunc([]string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"}, spec):
		return "the server fills in the Service's addresses first"
	case isService && all.readsUnallocatedPort(service):
		return "the server allocates the Service's node ports first"
	case metadata("managedFields") || metadata("resourceVersion") || (isNew && metadata("creationTimestamp")):
		return "it reads metadata that the server fills in"
	case r.old != nil && r.OldIsWritten && (either("status") || metadata("finalizers")):
		return "the old object as written does not show what the cluster has added"
	case r.Tracking == Tracked && (all.has(mention, TrackingAnnotation) || (r.App == "" && all.has(mention, trackingLabel))):
		return "Argo CD adds its tracking mark first, whose value is not known"
	case isPod && pod.Spec.Priority == nil && slices.ContainsFunc([]string{"priority", "preemptionPolicy"}, spec):
		return "its PriorityClass is not known"
	}
	return ""
}

func (all reads) readsUnallocatedPort(service *core.Service) bool {
	if service.Spec.Type != core.ServiceTypeNodePort && service.Spec.Type != core.ServiceTypeLoadBalancer {
		return false
	}
	return (all.has(mention, "nodePort") && slices.ContainsFunc(service.Spec.Ports, func(port core.ServicePort) bool { return port.NodePort == 0 })) ||
		(all.has(mention, "healthCheckNodePort") && serviceutil.NeedsHealthCheck(service) && service.Spec.HealthCheckNodePort == 0)
}

// field returns the deepest stated field below which the expression reads all that it reads of the object.
func (all reads) field(r *review) manifest.Path {
	var common []string
	for _, chain := range all {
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
