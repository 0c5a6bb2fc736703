package admission

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// classicPolicies are Kyverno's ClusterPolicies and Policies. Their answers come from [Chain.Prepare].
type classicPolicies struct {
	policies []*kyverno.Classic
	rules    []*kyverno.Rule
	survey
}

func loadClassicPolicies(c *Chain, entries []entry[kyverno.Identity], exceptions []*manifest.Object) *classicPolicies {
	s := &classicPolicies{}
	if len(entries) > 0 && c.config.Kyverno != nil {
		s.program = c.config.Kyverno()
	}
	for _, e := range entries {
		policy := kyverno.ReadClassic(e.value, e.source)
		s.policies = append(s.policies, policy)
		s.rules = append(s.rules, policy.Rules...)
	}
	for _, rule := range s.rules {
		c.replaceKyvernoWebhooks(rule.Mutates)
	}
	for _, o := range exceptions {
		if exception := kyverno.ClassicException(o, s.policies); exception != nil {
			s.exceptions = append(s.exceptions, exception)
		}
	}
	c.classic = s
	return s
}

func (s *classicPolicies) mutates() bool {
	return slices.ContainsFunc(s.rules, func(rule *kyverno.Rule) bool { return rule.Mutates })
}

func (s *classicPolicies) mayApply(r *review) bool {
	return slices.ContainsFunc(s.rules, func(rule *kyverno.Rule) bool {
		return r.isMatchedBy(rule, admission.Create) || r.isMatchedBy(rule, admission.Update) ||
			(r.makesPods() && rule.MayApply(podKind, r.Namespace, string(admission.Create))) ||
			(r.Kind.Kind == "StatefulSet" && rule.MayApply(claimKind, r.Namespace, string(admission.Create)))
	})
}

func (r *review) isMatchedBy(rule *kyverno.Rule, operation admission.Operation) bool {
	if r.Type.ClusterScoped {
		return rule.MayApply(r.Kind, "", string(operation))
	}
	return rule.MayApply(r.Kind, r.Namespace, string(operation))
}

func (s *classicPolicies) mutatesOnlyCreate(r *review) bool {
	return slices.ContainsFunc(s.rules, func(rule *kyverno.Rule) bool {
		return rule.Mutates && r.isMatchedBy(rule, admission.Create) && !r.isMatchedBy(rule, admission.Update)
	})
}

// checkPolicy stands for Kyverno's own webhook, which refuses a policy that the program does not take either.
func (s *classicPolicies) checkPolicy(r *review) {
	for _, p := range s.policies {
		if r.isItself(p.Identity) && s.isRejected[p] {
			f := Finding{Plugin: Kyverno, Path: manifest.Keys("spec"), Message: "the kyverno program does not take this policy"}
			f.AddDoubt("the cluster may have another release")
			r.add(f)
		}
	}
}

// whyUnanswered says, as a clause, why the program's answer to a rule is missing or does not count, or "".
func (s *classicPolicies) whyUnanswered(r *review, rule *kyverno.Rule, q *question) string {
	isOfUnknownLabels := false
	for _, selector := range rule.NamespaceSelectors() {
		_, isKnown := scope{namespaces: selectorOf(selector)}.selectsNamespace(r)
		isOfUnknownLabels = isOfUnknownLabels || !isKnown
	}
	switch {
	case rule.Needs != "":
		return rule.Needs
	case s.program.Path == "":
		return "needs the kyverno program on PATH, outside Argo CD; see kyverno.io/docs/kyverno-cli"
	case s.err != nil:
		return "the kyverno program gave no answer for: " + s.err.Error()
	case s.isRejected[rule.Policy]:
		return "the kyverno program does not take"
	case q == nil || !q.isAnswered:
		return "the kyverno program was not asked about"
	case isOfUnknownLabels:
		return "selects by a Namespace that is not known"
	case !r.Type.ClusterScoped && r.Namespace == "" && strings.Contains(rule.Text, "namespace"):
		return "reads the namespace, which is not set"
	case q.old != nil && strings.Contains(rule.Text, "oldObject"):
		return "compares the object with the old one"
	}
	return ""
}

// mutate finds the request's answer, and gives the object the changes that the program has made.
func (s *classicPolicies) mutate(r *review) {
	matching := slices.DeleteFunc(slices.Clone(s.rules), func(rule *kyverno.Rule) bool { return !r.isMatchedBy(rule, r.operation()) })
	if len(matching) == 0 {
		return
	}
	q := s.questionOf(r)
	r.question = q
	for _, rule := range matching {
		if why := s.whyUnanswered(r, rule, q); rule.Mutates && why != "" {
			r.skipKyverno(rule.String(), why, true)
		}
	}
	if q == nil || q.outcome.Patched == nil {
		return
	}
	name := q.outcome.ChangedBy[0].String()
	if err := r.changeLikewise(q.object, q.outcome.Patched); err != nil {
		r.skipKyverno(name, "makes a change that cannot be read", true)
		return
	}
	r.changedBy(Kyverno, name, redact.IsSecret(r.Kind.GroupKind(), nil))
}

// changeLikewise keeps what sets this scenario apart from the one that the program has seen.
func (r *review) changeLikewise(before, after map[string]any) error {
	current, err := r.encode(r.object, r.Kind.Version)
	var texts [3][]byte
	for i, value := range []map[string]any{before, after, current} {
		texts[i], _ = json.Marshal(value) // Every value of a manifest has a JSON form.
	}
	difference, diffErr := jsonpatch.CreateMergePatch(texts[0], texts[1])
	text, patchErr := jsonpatch.MergePatch(texts[2], difference)
	changed := &unstructured.Unstructured{}
	if err := cmp.Or(err, diffErr, patchErr, changed.UnmarshalJSON(text)); err != nil {
		return err
	}
	return r.replaceObject(changed.Object)
}

func (s *classicPolicies) validate(r *review) {
	var labels map[string]string
	if namespace := r.namespaceObject(); namespace != nil {
		labels = namespace.Labels
	}
	for _, rule := range s.rules {
		if !r.isMatchedBy(rule, r.operation()) {
			continue
		}
		enforces := rule.Mutates || rule.Enforces(r.Namespace, labels)
		if why := s.whyUnanswered(r, rule, r.question); why == "" {
			r.reportViolation(rule, enforces)
		} else if enforces {
			message := rule.String() + ", which " + why
			r.add(Finding{Plugin: Kyverno, Policy: rule.String(), Effect: NotEvaluated, Message: message, IsPassing: s.err != nil})
		}
	}
}

func (r *review) reportViolation(rule *kyverno.Rule, enforces bool) {
	violation, isViolated := r.question.outcome.Violations[rule]
	earlier, wasViolated := r.question.ofOld.Violations[rule]
	isAllowed := enforces && wasViolated && !earlier.IsFailure && rule.AllowsExisting()
	if !isViolated || isAllowed || (violation.IsFailure && (!enforces || rule.FailsOpen())) {
		return
	}
	f := Finding{Policy: rule.String(), Path: r.pathOf(violation.Pointer), Message: cmp.Or(violation.Message, rule.Message())}
	if redact.IsSecret(r.Kind.GroupKind(), nil) {
		f.Message = rule.Message()
	}
	if violation.IsFailure {
		f.AddDoubt("not every release of Kyverno refuses a request for that")
	}
	mark := slices.IndexFunc(r.Marks, func(m deploy.Mark) bool { return m.Doubt+m.ValueDoubt != "" && strings.Contains(rule.Text, m.Key) })
	if mark >= 0 {
		f.AddDoubt(cmp.Or(r.Marks[mark].Doubt, r.Marks[mark].ValueDoubt))
	}
	if r.mayGainByDefault(rule.Fields()) {
		f.AddDoubt(unknownDefaults)
	}
	f.AddDoubt(rule.Policy.Doubt)
	r.addKyverno(f, enforces)
}

// pathOf follows a pointer as far as the request has it.
func (r *review) pathOf(pointer []string) manifest.Path {
	at := r.stated()
	for _, step := range pointer {
		next := at.Get(step)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(at.Items()) {
			next = at.Items()[i]
		}
		if !next.Exists {
			break
		}
		at = next
	}
	return at.Path
}
