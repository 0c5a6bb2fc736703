package kyverno

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Classic is a ClusterPolicy or a Policy.
type Classic struct {
	Identity
	// Rules are those that may change or refuse a request.
	Rules []*Rule
	// Doubt says why an exception that is not evaluated may lift the policy, or "".
	Doubt string

	spec manifest.Field
	// controllers is the annotation that limits autogen, or "".
	controllers string
}

// Rule is one rule of a classic policy.
type Rule struct {
	Policy  *Classic
	Name    string
	Mutates bool
	// Needs says, as a clause, why the rule is never handed to the program, or is "".
	Needs string
	// Text is the rule as JSON, in which to search for what it reads.
	Text string

	stated manifest.Field
}

const controllersAnnotation = "pod-policies.kyverno.io/autogen-controllers"

// ReadClassic never fails, since only the program can tell whether a policy is valid.
func ReadClassic(id Identity, o *manifest.Object) *Classic {
	p := &Classic{Identity: id, spec: o.Get("spec"), controllers: o.Annotation(controllersAnnotation)}
	if p.spec.Get("admission").Value == false {
		return p
	}
	needs := ""
	for _, stated := range p.spec.Get("rules").Items() {
		if stated.Get("generate").Len() > 0 || stated.Get("mutate", "targets").Len() > 0 {
			continue // It acts on other objects, after the request.
		}
		text, _ := json.Marshal(stated.Value) // Every value of a manifest has a JSON form.
		if p.spec.Get("applyRules").Text() != "One" {
			needs = "" // Otherwise a rule runs only if those before it do not.
		}
		needs = cmp.Or(needs, needsOf(stated))
		p.Rules = append(p.Rules, &Rule{
			Policy: p, Name: stated.Get("name").Text(), Mutates: stated.Get("mutate").Len() > 0, Needs: needs, Text: string(text), stated: stated,
		})
	}
	return p
}

// String names the rule with its policy.
func (r *Rule) String() string {
	if len(r.Policy.Rules) == 1 {
		return r.Policy.String()
	}
	return r.Policy.String() + ", rule " + r.Name
}

// Message is the rule's own, with no variable filled in.
func (r *Rule) Message() string {
	return cmp.Or(r.stated.Get("validate", "message").Text(), "it is refused")
}

// MayApply is false if the rule is sure to pass over an object.
// It goes by kind, namespace and operation, and leaves the rest to the program.
func (r *Rule) MayApply(kind schema.GroupVersionKind, namespace, operation string) bool {
	selects := func(block manifest.Field) bool {
		kinds, namespaces := block.Get("kinds").Texts(), block.Get("namespaces").Texts()
		isOfKind := slices.ContainsFunc(kinds, func(selector string) bool { return selectsKind(selector, kind) || r.extendsTo(selector, kind) })
		operations := block.Get("operations").Texts()
		return (len(kinds) == 0 || isOfKind) && (len(namespaces) == 0 || namespace == "" || matchesAny(namespaces, namespace)) &&
			(len(operations) == 0 || slices.Contains(operations, operation))
	}
	leavesOut := func(block manifest.Field) bool {
		return block.Len() == 1 && namespace != "" && matchesAny(block.Get("namespaces").Texts(), namespace)
	}
	all := r.stated.Select("match.all[].resources")
	isMatched := slices.ContainsFunc(r.stated.Select("match.resources", "match.any[].resources"), selects) ||
		(len(all) > 0 && !slices.ContainsFunc(all, func(block manifest.Field) bool { return !selects(block) }))
	isExcluded := slices.ContainsFunc(r.stated.Select("exclude.resources", "exclude.any[].resources"), leavesOut)
	return isMatched && !isExcluded && r.Policy.Reaches(namespace)
}

// extendsTo reports whether autogen may extend a rule on Pods to a workload.
func (r *Rule) extendsTo(selector string, kind schema.GroupVersionKind) bool {
	controllers := cmp.Or(r.Policy.controllers, "DaemonSet,Deployment,Job,StatefulSet,ReplicaSet,ReplicationController,CronJob")
	selectsPods := selectsKind(selector, schema.GroupVersionKind{Version: "v1", Kind: "Pod"})
	return selectsPods && slices.Contains(strings.Split(controllers, ","), kind.Kind)
}

// NamespaceSelectors returns all that the rule and its failure action depend on.
func (r *Rule) NamespaceSelectors() (selectors []*metav1.LabelSelector) {
	blocks := r.stated.Select("match.resources", "match.any[].resources", "match.all[].resources",
		"exclude.resources", "exclude.any[].resources", "exclude.all[].resources")
	for _, block := range append(blocks, r.overrides()...) {
		if block.Get("namespaceSelector").Len() > 0 {
			selectors = append(selectors, namespaceSelectorOf(block))
		}
	}
	return selectors
}

func namespaceSelectorOf(block manifest.Field) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	// The program refuses a policy whose selector cannot be read.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(block.Get("namespaceSelector").Map(), selector)
	return selector
}

func (r *Rule) overrides() []manifest.Field {
	if own := r.stated.Get("validate", "failureActionOverrides").Items(); len(own) > 0 {
		return own
	}
	return r.Policy.spec.Get("validationFailureActionOverrides").Items()
}

// Enforces is false where the rule only audits. namespaceLabels is nil if they are not known.
func (r *Rule) Enforces(namespace string, namespaceLabels map[string]string) bool {
	isEnforce := func(action string) bool { return strings.EqualFold(action, "Enforce") }
	for _, override := range r.overrides() {
		names, hasSelector := override.Get("namespaces").Texts(), override.Get("namespaceSelector").IsSet()
		selector, err := metav1.LabelSelectorAsSelector(namespaceSelectorOf(override))
		isSelected := hasSelector && err == nil && selector.Matches(labels.Set(namespaceLabels))
		if (len(names) == 0 && !hasSelector) || (namespace != "" && (isSelected || matchesAny(names, namespace))) {
			return isEnforce(override.Get("action").Text())
		}
	}
	action := r.stated.Get("validate", "failureAction").Text()
	for _, check := range r.stated.Get("verifyImages").Items() {
		action = cmp.Or(action, check.Get("failureAction").Text())
	}
	return isEnforce(cmp.Or(action, r.Policy.spec.Get("validationFailureAction").Text()))
}

// FailsOpen reports whether a request passes when the rule ends in an error.
func (r *Rule) FailsOpen() bool {
	spec := r.Policy.spec
	return cmp.Or(spec.Get("webhookConfiguration", "failurePolicy").Text(), spec.Get("failurePolicy").Text()) == "Ignore"
}

// AllowsExisting reports whether an update passes if the old object breaks the rule too.
func (r *Rule) AllowsExisting() bool {
	validate := r.stated.Get("validate")
	return validate.Get("allowExistingViolations").Value != false && !validate.Get("cel").IsSet()
}

// forProgram returns the rule so that it reports each violation, whatever the action.
func (r *Rule) forProgram() map[string]any {
	rule := maps.Clone(r.stated.Map())
	if validate := maps.Clone(r.stated.Get("validate").Map()); validate != nil {
		delete(validate, "failureActionOverrides")
		validate["failureAction"], validate["allowExistingViolations"] = "Enforce", false
		rule["validate"] = validate
	}
	return rule
}
