package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// celPolicies are Kyverno's ValidatingPolicies and their like.
type celPolicies struct {
	mutating, validating []*celForm
	all                  []*kyverno.Policy
}

// celForm is one form of a policy, with what it matches.
type celForm struct {
	*kyverno.Policy
	form      *kyverno.Form
	scope     scope
	variables func() variableReads
	reads     parallel.Memo[string, reads]
}

func loadCELPolicies(c *Chain, entries []entry[kyverno.Identity], stated []*manifest.Object) (s celPolicies) {
	var exceptions []kyverno.Exception
	for _, o := range stated {
		exceptions = append(exceptions, kyverno.ReadException(o))
	}
	for _, e := range entries {
		policy, err := kyverno.ReadPolicy(e.value, e.source.Get("spec"), exceptions)
		if err != nil {
			c.unreadable = append(c.unreadable, entry[string]{location: e.location, value: fmt.Sprintf("%s, which %v", e.value, err)})
			continue
		}
		c.replaceKyvernoWebhooks(policy.Mutates)
		s.all = append(s.all, policy)
		for _, form := range policy.Forms {
			loaded := &celForm{Policy: policy, form: form, scope: newScope(form.MatchConstraints)}
			loaded.variables = sync.OnceValue(func() variableReads { return readsOfVariables(form.Variables) })
			if policy.Mutates {
				s.mutating = append(s.mutating, loaded)
			} else {
				s.validating = append(s.validating, loaded)
			}
		}
	}
	c.dependsOnOrder = c.dependsOnOrder || slices.ContainsFunc(s.mutating, func(f *celForm) bool { return f.Policy != s.mutating[0].Policy })
	return s
}

func (s celPolicies) mutates() bool { return len(s.mutating) > 0 }

func (s celPolicies) mayApply(r *review) bool {
	mayMatch := func(f *celForm) bool { return f.Reaches(r.Namespace) && r.mayMatch(f.scope.mayMatch) }
	return slices.ContainsFunc(s.mutating, mayMatch) || slices.ContainsFunc(s.validating, mayMatch)
}

func (s celPolicies) mutatesOnlyCreate(r *review) bool {
	return slices.ContainsFunc(s.mutating, func(f *celForm) bool {
		_, matchesUpdate := f.scope.match(r, admission.Update)
		return f.Reaches(r.Namespace) && f.scope.matchesCreate(r) && !matchesUpdate
	})
}

// checkPolicy stands for Kyverno's own webhook, which refuses a policy that does not compile.
func (s celPolicies) checkPolicy(r *review) {
	for _, p := range s.all {
		if !r.isItself(p.Identity) {
			continue
		}
		if err := p.Check(); err != nil {
			f := Finding{Plugin: Kyverno, Path: manifest.Keys("spec"), Message: "Kyverno refuses a policy that " + err.Error()}
			if !errors.Is(err, kyverno.ErrSyntax) {
				f.AddDoubt("a later release may have more functions")
			}
			r.add(f)
		}
	}
}

func (s celPolicies) mutate(ctx context.Context, r *review) {
	for _, f := range inOrder(r, s.mutating) {
		request, matches := f.requestOf(r)
		if !matches {
			continue
		}
		before, blamed := r.object, r.lastChange
		apply := func(patcher patch.Patcher) (map[string]any, error) {
			if err := r.patch(ctx, patcher, nil); err != nil {
				return nil, err
			}
			r.changedBy(Kyverno, f.String(), redact.IsSecret(r.Kind.GroupKind(), nil))
			return r.encode(r.object, r.Kind.Version)
		}
		for _, answer := range f.form.Mutate(ctx, request, apply) {
			// A policy that fails halfway changes nothing.
			r.object, r.lastChange, r.views = before, blamed, nil
			f.report(r, answer)
		}
	}
}

func (s celPolicies) validate(ctx context.Context, r *review) {
	for _, f := range s.validating {
		if request, matches := f.requestOf(r); matches {
			for _, answer := range f.form.Validate(ctx, request) {
				f.report(r, answer)
			}
		}
	}
}

// requestOf is false if the form does not match, or cannot be evaluated, which it then records.
func (f *celForm) requestOf(r *review) (request kyverno.Request, matches bool) {
	m, matches := f.scope.match(r, r.operation())
	if !matches || !f.Reaches(r.Namespace) {
		return request, false
	}
	view, err := r.view(m.version)
	switch broken := f.Check(); {
	case broken != nil:
		r.skipKyverno(f.String(), broken.Error(), false)
	case m.unknown != "":
		f.report(r, kyverno.Answer{Unknown: m.unknown})
	case err != nil || (f.Mutates && m.version != r.Kind.Version):
		f.report(r, kyverno.Answer{Unknown: "takes the kind in the version " + m.version})
	default:
		request = kyverno.Request{
			Kind: view.VersionedKind, Resource: r.resource.GroupResource().WithVersion(m.version),
			Object: contentOf(view.VersionedObject.Object()), Old: contentOf(view.VersionedOldObject.Object()),
			Namespace: r.Namespace, NamespaceObject: r.namespaceValue(), IsClusterScoped: r.Type.ClusterScoped,
		}
		return request, true
	}
	return request, false
}

func contentOf(object runtime.Object) map[string]any {
	if content, hasContent := object.(runtime.Unstructured); hasContent {
		return content.UnstructuredContent()
	}
	return nil
}

// namespaceValue returns nil if the Namespace is not known.
func (r *review) namespaceValue() map[string]any {
	namespace := r.namespaceObject()
	if namespace == nil {
		return nil
	}
	value, _ := r.chain.namespaceValues.Get(namespace, func() (map[string]any, error) {
		return runtime.DefaultUnstructuredConverter.ToUnstructured(namespace)
	})
	return value
}

func (f *celForm) report(r *review, answer kyverno.Answer) {
	if answer.Unknown != "" {
		if f.Enforces {
			r.skipKyverno(f.String(), answer.Unknown, f.Mutates)
		}
		return
	}
	read, _ := f.reads.Get(answer.Expression, func() (reads, error) { return f.variables().of(answer.Expression), nil })
	found := Finding{Policy: f.String(), Path: read.field(r), Message: answer.Message, Certainty: apiserver.Doubted(read.doubtIn(r))}
	if redact.IsSecret(r.Kind.GroupKind(), nil) {
		found.Message = answer.Fixed
		if answer.IsFailure() {
			found.Message = secretFailure
		}
	}
	switch {
	case !answer.IsFailure():
	case f.Mutates && f.FailsOpen, !f.Enforces:
		return
	case f.Mutates || f.FailsOpen:
		found.AddDoubt("not every release of Kyverno refuses a request for that")
	}
	r.addKyverno(found, f.Enforces)
}
