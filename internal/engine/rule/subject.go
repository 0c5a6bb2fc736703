package rule

import (
	"reflect"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Host says what becomes of the output.
type Host struct {
	// InArgoCD says that an error blocks an app whose objects are mostly live already.
	InArgoCD bool
	// SavesSources says that the output replaces the files that people edit, as under fix and kpt.
	SavesSources bool
	// Plan is set under plan, where the app is known as Argo CD knows it.
	Plan *Plan
	// Unstable has the fields that came out differently in a second render.
	Unstable manifest.Unstable
}

// Scope is what the objects of one app have in common.
type Scope struct {
	Settings config.Config
	Host     Host
	Cluster  *state.Cluster
	// Known holds every rule, selected or not.
	Known Set
	// ScopeOf returns the scope of an object that is judged together with the app's own, or nil.
	ScopeOf func(*manifest.Object) *Scope
	// Abort ends the run with an error that is not the object's.
	Abort func(error)
}

// InSameApp reports whether an object is one of the app's own.
func (s *Scope) InSameApp(o *manifest.Object) bool { return s.ScopeOf(o) == s }

// Subject is an object with what has been worked out about it, which all rules share.
type Subject struct {
	*Scope
	Object *manifest.Object

	kind    *apiserver.Kind
	size    schema.Size
	verdict *apiserver.Verdict
	// clientSideSize is 0 until it is asked for, and after each edit.
	clientSideSize int

	// unmade has the edits that wait for [Subject.ReportUnmade].
	unmade []unmade
	// hasForeignSchema is set by [Subject.Rejudge].
	hasForeignSchema bool

	update         *apiserver.Verdict
	isUpdateJudged bool
}

// Kind returns what the cluster makes of the object's kind.
func (s *Subject) Kind() *apiserver.Kind {
	if s.kind == nil {
		kind, err := s.Cluster.Kind(s.Object.Kind())
		if err != nil {
			s.Abort(err)
			kind = &apiserver.Kind{}
		}
		s.size = kind.Shape.Measure(s.Object.Value())
		s.kind = kind.Sized(s.size)
	}
	return s.kind
}

// Size returns the size that the object had when a rule first asked for its kind.
func (s *Subject) Size() schema.Size {
	s.Kind()
	return s.size
}

// FindInSchema returns the values that pass a test, or none in a kind with no full schema.
func (s *Subject) FindInSchema(test func(*schema.Site) bool) []schema.Site {
	if !s.Kind().IsChecked() {
		return nil
	}
	return s.Kind().Shape.Find(s.Object.Value(), test)
}

// Verdict returns what the server makes of the object as a create. It is worked out once, since the edits that it lists do not change it.
func (s *Subject) Verdict() *apiserver.Verdict {
	if s.verdict == nil {
		s.verdict = &apiserver.Verdict{} // Should a library panic, the later rules have nothing to do.
		*s.verdict = s.Kind().Judge(apiserver.Request{Object: s.Object.Value(), Namespace: s.Settings.Namespace})
	}
	return s.verdict
}

// ForgetVerdict follows an edit that changes what is stored.
func (s *Subject) ForgetVerdict() { s.verdict = nil }

// IsSaved reports whether the edits to the object outlast this run.
func (s *Subject) IsSaved() bool {
	// Of the hosts of a KRM function, only kustomize build is known to throw the items away. It marks each one.
	return s.Host.SavesSources && s.Object.Annotation("kustomize.config.k8s.io/id") == ""
}

// isAuthored reports whether the object's text is as its author typed it. kpt names the file of each item.
func (s *Subject) isAuthored() bool {
	hasFile := s.Object.Annotation("internal.config.kubernetes.io/path")+s.Object.Annotation("config.kubernetes.io/path") != ""
	return s.Object.Route().IsAuthored || (hasFile && s.IsSaved())
}

// admitted is shared by the freed objects of which the server has nothing to say, which are nearly all.
var admitted apiserver.Verdict

// Free ends the editing of the object, and lets go of all that judging can do without.
func (s *Subject) Free() {
	if s.verdict != nil && s.verdict != &admitted {
		if s.verdict.Edits = nil; len(s.verdict.Refusals) == 0 {
			s.verdict.Refusals = nil
		}
		if reflect.ValueOf(s.verdict).Elem().IsZero() {
			s.verdict = &admitted
		}
	}
	if s.Host.Plan != nil {
		s.Object.Shelve()
	} else {
		s.Object.Finish()
	}
}
