// Package kyverno says what Kyverno's policies make of a request. Package admission decides which requests they get.
//
// The CEL policies run in process: [Policy] reads one, and its [Form] evaluates it. Whatever needs a live cluster is an
// unknown value to CEL, so an expression has an answer whenever that does not matter. A [Classic] policy is a ClusterPolicy
// or a Policy, which only the kyverno program evaluates; see [Program.Ask]. The behaviour is that of Kyverno 1.19.
package kyverno

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	celGroup     = "policies.kyverno.io"
	classicGroup = "kyverno.io"
)

var (
	// PolicyKinds are those that [ReadPolicy] takes.
	PolicyKinds = []schema.GroupKind{
		{Group: celGroup, Kind: "MutatingPolicy"}, {Group: celGroup, Kind: "NamespacedMutatingPolicy"},
		{Group: celGroup, Kind: "ValidatingPolicy"}, {Group: celGroup, Kind: "NamespacedValidatingPolicy"},
		{Group: celGroup, Kind: "ImageValidatingPolicy"}, {Group: celGroup, Kind: "NamespacedImageValidatingPolicy"},
	}
	// ClassicKinds are those that [ReadClassic] takes.
	ClassicKinds = []schema.GroupKind{{Group: classicGroup, Kind: "ClusterPolicy"}, {Group: classicGroup, Kind: "Policy"}}

	// ExceptionKind and ClassicExceptionKind excuse objects from a policy of their family.
	ExceptionKind        = schema.GroupKind{Group: celGroup, Kind: "PolicyException"}
	ClassicExceptionKind = schema.GroupKind{Group: classicGroup, Kind: "PolicyException"}

	// Kinds are all of the above.
	Kinds = slices.Concat(PolicyKinds, ClassicKinds, []schema.GroupKind{ExceptionKind, ClassicExceptionKind})
)

// IsNamespaced reports whether one of [Kinds] lives in a namespace.
func IsNamespaced(kind schema.GroupKind) bool {
	return strings.HasPrefix(kind.Kind, "Namespaced") || strings.HasPrefix(kind.Kind, "Policy")
}

// Identity names a policy. Namespace is "" for one of the whole cluster.
type Identity struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

func (id Identity) String() string { return id.Kind.Kind + " " + id.key() }

// key is how Kyverno spells the policy in a report and in an exception.
func (id Identity) key() string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// Reaches is false for a namespaced policy and an object outside its namespace.
func (id Identity) Reaches(namespace string) bool {
	return !IsNamespaced(id.Kind) || (namespace == id.Namespace && namespace != "")
}

// These clauses say why a policy is not evaluated.
const (
	needsRequester = "needs the requester"
	needsLiveCall  = "needs a live call"
	needsRegistry  = "needs a registry"
	needsClock     = "reads the clock or draws a random value"
	needsNamespace = "reads a Namespace that is not known"
)

func matches(pattern, text string) bool {
	isMatch, _ := path.Match(pattern, text) // A malformed pattern matches nothing.
	return isMatch
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
}

// selectsKind takes Kind, version/Kind or group/version/Kind. A selector of a subresource selects nothing here, unless that is *.
func selectsKind(selector string, kind schema.GroupVersionKind) bool {
	actual := []string{kind.Group, kind.Version, kind.Kind}
	stated := strings.Split(selector, "/")
	if len(stated) <= len(actual) && slices.EqualFunc(stated, actual[len(actual)-len(stated):], matches) {
		return true
	}
	whole, takesSubresources := strings.CutSuffix(selector, "/*")
	return takesSubresources && selectsKind(whole, kind)
}
