package rule

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Scope is what the objects of one app have in common.
type Scope struct {
	App *deploy.App
	// Settings are the app's.
	Settings *config.Config
	Cluster  *state.Cluster
	// OwnObjects are those that the rules see, in the order of the input. They are known in the phase Judge.
	OwnObjects []*manifest.Object
	// Context ends with the run.
	Context context.Context
	// AllRules holds every rule, selected or not.
	AllRules Set
	// Scopes has the scope of each object, when several apps are judged together.
	Scopes map[*manifest.Object]*Scope
	// Unseen is what plan knows to go to the cluster too, and cannot show to the rules.
	Unseen []Unseen
	// Memory may be nil. See [Remember].
	Memory *Memory
	// Abort ends the run with an error that is not the object's.
	Abort func(error)
}

// Unseen is an app that was not read in full, or one encrypted object.
type Unseen struct {
	App, Namespace string
	// Name is that of the encrypted object, or "".
	Name string
}

// ScopeOf returns the scope of an object that is judged together with the app's own. It is nil for a live object of another app.
func (s *Scope) ScopeOf(o *manifest.Object) *Scope {
	if s.Scopes == nil {
		return s
	}
	return s.Scopes[o]
}

// InSameApp reports whether an object is one of the app's own.
func (s *Scope) InSameApp(o *manifest.Object) bool { return s.ScopeOf(o) == s }

// Subject is an object with what has been worked out about it, which all its rules share.
type Subject struct {
	Scope  *Scope
	Object *manifest.Object
	// Base is what the base revision of a change applies to the cluster, or nil.
	Base *state.Revision
	// Cursor notes what the object's rules read of other apps and of the base. It may be nil.
	Cursor *reads.Cursor

	kind    *apiserver.Kind
	size    schema.Size
	verdict *apiserver.Verdict
	// rehearsal is nil until it is asked for.
	rehearsal *deploy.Rehearsal
	// misfits and clientSideSize are zero until they are asked for, and after each edit.
	misfits        *[]schema.Site
	clientSideSize int
	// unmade has the edits that wait for [Subject.Conclude].
	unmade []unmade
	// fallbacks are those of [Pass.ReportUnlessSaid].
	fallbacks []fallback
	// hasForeignSchema is set by [Subject.Rejudge].
	hasForeignSchema bool
	// shared has what [Once] has worked out.
	shared map[reflect.Type]reflect.Value
}

func (s *Subject) passOf(r *Rule, others inventory.Inventory) *Pass {
	others = others.Only(s.Object.Kind().GroupKind(), r.Reads)
	return &Pass{Scope: s.Scope, Object: s.Object, Rule: r, Objects: others, Base: s.Base, subject: s}
}

// Once works out a value of a type for the pass's object, and shares it among the rules of the phase Judge.
func Once[T any](p *Pass, work func() T) T {
	s, key := p.subject, reflect.TypeFor[T]()
	if known, isKnown := s.shared[key]; isKnown {
		value, _ := reflect.TypeAssert[T](known)
		return value
	}
	value := work()
	if s.shared == nil {
		s.shared = map[reflect.Type]reflect.Value{}
	}
	s.shared[key] = reflect.ValueOf(value)
	return value
}

// Conclude follows the phase Judge. It reports what has waited for all rules, and lets go of what they shared.
func (s *Subject) Conclude(others inventory.Inventory) {
	s.reportUnmade(others)
	s.reportFallbacks(others)
	s.shared, s.rehearsal, s.misfits = nil, nil, nil
	s.Object.ForgetPositions()
}

// Run applies a rule, if it is for this object. A panic becomes an error of the object.
func (s *Subject) Run(r *Rule, others inventory.Inventory) {
	o := s.Object
	if !r.Covers(o.Kind().GroupKind()) || o.Dropped() || r.IsDisabledOn(o) {
		return
	}
	pass := s.passOf(r, others)
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if o.HoldsSecrets() {
			cause = fmt.Sprintf("%T", cause)
		}
		const wayOut = "This is a bug in preadmit; please report it. Until then, exempt the object with the annotation %s: %s."
		pass.Report(manifest.Field{}, Error("the rule failed on this object: %.200v", cause).WayOut(wayOut, DisableAnnotation, r.ID))
	}()
	r.Run(pass)
}

// Rejudge makes the object meet the CRD that another app installs, and takes back what the rules that read a schema have found.
// No edit is made afterwards, since the plugin, which sees one app, could not make it.
func (s *Subject) Rejudge() {
	s.kind, s.verdict, s.misfits = nil, nil, nil
	s.hasForeignSchema = true
	s.unmade = slices.DeleteFunc(s.unmade, func(u unmade) bool { return u.rule.ReadsSchema })
	for _, r := range s.Scope.AllRules {
		if r.ReadsSchema {
			s.Object.Retract(r.ID)
		}
	}
}

// admitted is shared by the freed objects of which the server has nothing to say, which are nearly all.
var admitted apiserver.Verdict

// Free ends the editing of the object, and lets go of all that judging can do without.
func (s *Subject) Free() {
	s.misfits = nil
	if s.verdict != nil && s.verdict != &admitted {
		s.verdict.Edits = nil
		if len(s.verdict.Refusals) == 0 {
			s.verdict.Refusals = nil
		}
		if reflect.ValueOf(s.verdict).Elem().IsZero() {
			s.verdict = &admitted
		}
	}
	if s.Scope.App.IsPlanned() {
		s.Object.Shelve()
	} else {
		s.Object.Finish()
	}
}
