package admission

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

// scope is what a policy, binding or webhook applies to.
// The server's matcher cannot be used, since it has no answer for a Namespace that is not known.
type scope struct {
	rules, excluded []registrationv1.NamedRuleWithOperations
	isExact         bool
	// isOfWebhook exempts the webhook configurations too, which a policy does see.
	isOfWebhook         bool
	namespaces, objects labels.Selector
}

// match describes a request that a scope matches, or may match.
type match struct {
	// version is the one in which the policy or webhook gets the kind.
	version string
	// unknown, if set, says why it only may match.
	unknown string
}

// newScope matches everything if resources is nil. A selector that the server would refuse selects nothing.
func newScope(resources *registrationv1.MatchResources) scope {
	if resources == nil {
		resources = &registrationv1.MatchResources{}
	}
	return scope{
		rules: resources.ResourceRules, excluded: resources.ExcludeResourceRules,
		isExact:    resources.MatchPolicy != nil && *resources.MatchPolicy == registrationv1.Exact,
		namespaces: selectorOf(resources.NamespaceSelector), objects: selectorOf(resources.ObjectSelector),
	}
}

func selectorOf(stated *metav1.LabelSelector) labels.Selector {
	if stated == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(stated)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (s scope) mayMatch(resource schema.GroupResource) bool {
	return slices.ContainsFunc(s.rules, func(rule registrationv1.NamedRuleWithOperations) bool {
		return slices.ContainsFunc(rule.APIGroups, func(group string) bool { return group == "*" || group == resource.Group }) &&
			slices.ContainsFunc(rule.Resources, func(name string) bool {
				return slices.Contains([]string{"*", "*/*", resource.Resource, resource.Resource + "/*"}, name)
			})
	})
}

// names is false for a scope that takes in the resource only by a wildcard.
func (s scope) names(resource schema.GroupResource) bool {
	return slices.ContainsFunc(s.rules, func(rule registrationv1.NamedRuleWithOperations) bool {
		return slices.Contains(rule.Resources, resource.Resource)
	})
}

func (s scope) match(r *review, operation admission.Operation) (m match, matches bool) {
	m.version = r.Kind.Version
	if len(s.rules) > 0 {
		if !s.mayMatch(r.resource.GroupResource()) {
			return m, false
		}
		m.version = s.versionIn(s.rules, r, operation)
	}
	if m.version == "" || s.versionIn(s.excluded, r, operation) != "" || !s.selectsObject(r) {
		return m, false
	}
	matches, isKnown := s.selectsNamespace(r)
	if !isKnown {
		m.unknown = "selects by a Namespace that is not known"
	}
	return m, matches
}

func (s scope) matchesCreate(r *review) bool {
	_, matches := s.match(r, admission.Create)
	return matches
}

// versionIn returns the version in which one of the rules matches the request, or "".
func (s scope) versionIn(list []registrationv1.NamedRuleWithOperations, r *review, operation admission.Operation) string {
	if len(list) == 0 {
		return ""
	}
	versions := []string{r.Kind.Version}
	if !s.isExact && r.Type.Endpoint != nil {
		versions = append(versions, r.Type.Endpoint.OtherVersions...)
	}
	for _, version := range versions {
		attributes := r.attributesFor(operation, r.resource.GroupResource().WithVersion(version))
		isSeenByPolicy := !s.isOfWebhook && strings.HasSuffix(r.Kind.Kind, "WebhookConfiguration")
		if rules.IsExemptAdmissionConfigurationResource(attributes) && !isSeenByPolicy {
			return ""
		}
		for _, rule := range list {
			matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: attributes}
			if matcher.Matches() && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, attributes.GetName())) {
				return version
			}
		}
	}
	return ""
}

func (s scope) selectsObject(r *review) bool {
	return s.objects.Empty() || s.objects.Matches(labels.Set(metadataOf(r.object).GetLabels())) ||
		(r.old != nil && s.objects.Matches(labels.Set(metadataOf(r.old).GetLabels())))
}

// selectsNamespace can test just one label of a Namespace that is not known: the one with its name.
func (s scope) selectsNamespace(r *review) (selects, isKnown bool) {
	switch {
	case r.Kind.GroupKind() == namespaceKind:
		return s.namespaces.Matches(labels.Set(metadataOf(r.object).GetLabels())), true
	case r.Type.ClusterScoped || s.namespaces.Empty():
		return true, true
	case r.assumed.namespace != nil:
		return s.namespaces.Matches(labels.Set(r.assumed.namespace.Labels)), true
	}
	requirements, selects := s.namespaces.Requirements()
	isKnown = true
	for _, requirement := range requirements {
		if requirement.Key() != corev1.LabelMetadataName || r.Namespace == "" {
			isKnown = false
		} else if !requirement.Matches(labels.Set{corev1.LabelMetadataName: r.Namespace}) {
			return false, true
		}
	}
	return selects, isKnown
}
