package admission

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
)

// survey has what the kyverno program has said of all requests. It is slow to start, so it is asked about all at once.
type survey struct {
	program    kyverno.Program
	exceptions []map[string]any

	questions map[[sha256.Size]byte]*question
	// open has the questions that wait for the next run. It is nil outside [Chain.Prepare], when nothing is asked any more.
	open   []*question
	labels map[string]map[string]string
	// isRejected has the policies that the program does not take, and err is why it gave no answer at all.
	isRejected map[*kyverno.Classic]bool
	err        error
}

// question is one request as the program gets it, in the likeliest scenario.
type question struct {
	isUpdate bool
	// old is nil unless an update changes the object.
	object, old    map[string]any
	isAnswered     bool
	outcome, ofOld kyverno.Outcome
}

// NeedsPreparing reports whether [Chain.Prepare] has a program to run.
func (c *Chain) NeedsPreparing() bool {
	return c.classic != nil && c.classic.program.Path != ""
}

// MayNeedPreparing is false for a request that [Chain.Prepare] has no use for. It needs no Object.
func (c *Chain) MayNeedPreparing(request Request) bool {
	return c.classic.mayApply(c.newReview(request))
}

// Prepare hands all the requests that are to come to the kyverno program. Call it once, before the chain is shared.
func (c *Chain) Prepare(ctx context.Context, requests []Request) {
	s := c.classic
	s.questions, s.labels = map[[sha256.Size]byte]*question{}, map[string]map[string]string{}
	// A Pod is made from its workload as the policies leave that, so the Pods of those that they change take a second round.
	for round := range 2 {
		s.open = []*question{}
		for _, request := range requests {
			c.visit(ctx, request)
		}
		asked := s.open
		s.open = nil
		if round == 0 || len(asked) > 0 {
			s.ask(ctx, asked)
		}
		if !slices.ContainsFunc(asked, func(q *question) bool { return q.outcome.Patched != nil }) {
			return
		}
	}
}

// visit takes a request and its children as far as the classic policies.
func (c *Chain) visit(ctx context.Context, request Request) {
	assumed := c.likeliest(request)
	apiserver.Emulate(assumed.minor, func() {
		if own := c.start(assumed, request); own != nil {
			own.mutate(ctx)
			for _, child := range own.children() {
				child.mutate(ctx)
			}
		}
	})
}

// questionOf returns nil for a request that was not foreseen. All scenarios of a request share its question.
func (s *survey) questionOf(r *review) *question {
	if s.questions == nil {
		return nil
	}
	text, _ := json.Marshal([]any{r.Object, r.Old, r.Namespace}) // Every value of a manifest has a JSON form.
	key := sha256.Sum256(text)
	if s.questions[key] != nil || s.open == nil {
		return s.questions[key]
	}
	q := &question{isUpdate: r.old != nil, object: r.forProgram(r.object)}
	if q.isUpdate && !reflect.DeepEqual(r.Object, r.Old) {
		q.old = r.forProgram(r.old)
	}
	if q.object == nil {
		return nil
	}
	s.questions[key] = q
	s.open = append(s.open, q)
	if namespace := r.namespaceObject(); namespace != nil {
		s.labels[namespace.Name] = namespace.Labels
	} else if r.Namespace != "" {
		s.labels[r.Namespace] = map[string]string{corev1.LabelMetadataName: r.Namespace}
	}
	return q
}

// forProgram returns a copy with the name that the server would generate, or nil.
func (r *review) forProgram(object runtime.Object) map[string]any {
	object = object.DeepCopyObject()
	metadata := metadataOf(object)
	metadata.SetName(cmp.Or(metadata.GetName(), metadata.GetGenerateName()+nameSuffix))
	value, _ := r.encode(object, r.Kind.Version)
	return value
}

// ask needs one run, unless some rule may tell an update from a create.
func (s *classicPolicies) ask(ctx context.Context, questions []*question) {
	tellsApart := slices.ContainsFunc(s.rules, func(rule *kyverno.Rule) bool {
		return strings.Contains(rule.Text, "operation") || strings.Contains(rule.Text, "oldObject")
	})
	var creates, updates []*question
	for _, q := range questions {
		if q.isUpdate && tellsApart {
			updates = append(updates, q)
		} else {
			creates = append(creates, q)
		}
	}
	s.run(ctx, admission.Create, creates)
	if len(updates) > 0 {
		s.run(ctx, admission.Update, updates)
	}
}

func (s *classicPolicies) run(ctx context.Context, operation admission.Operation, questions []*question) {
	batch := kyverno.Batch{Policies: s.policies, Exceptions: s.exceptions, Labels: s.labels, Operation: string(operation)}
	var outcomes []*kyverno.Outcome
	for _, q := range questions {
		batch.Objects, outcomes = append(batch.Objects, q.object), append(outcomes, &q.outcome)
		if q.old != nil {
			batch.Objects, outcomes = append(batch.Objects, q.old), append(outcomes, &q.ofOld)
		}
	}
	report, err := s.program.Ask(ctx, batch)
	if err != nil {
		s.err = err
		return
	}
	for i, outcome := range outcomes {
		*outcome = report.Objects[i]
	}
	for _, q := range questions {
		q.isAnswered = true
		if q.isUpdate && q.old == nil {
			q.ofOld = q.outcome
		}
	}
	s.isRejected = map[*kyverno.Classic]bool{}
	for _, p := range s.policies {
		s.isRejected[p] = !report.IsLoaded[p]
	}
}
