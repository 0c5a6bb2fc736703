package rule

import (
	"cmp"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Pass is one rule at work on one object. Every edit goes through it, so that every edit has a record.
type Pass struct {
	*Scope
	Object *manifest.Object
	Rule   *Rule
	// Objects has the kinds that the rule reads, in the phases Relate and Judge.
	Objects inventory.Inventory
	// Base is what the base revision of a change applies to the cluster, or nil.
	Base *state.Revision

	subject *Subject
}

// Get returns a field of the object; with no keys, its root.
func (p *Pass) Get(keys ...string) manifest.Field { return p.Object.Get(keys...) }

// Kind returns what the cluster makes of the object's kind.
func (p *Pass) Kind() *apiserver.Kind {
	s := p.subject
	if s.kind == nil {
		kind, err := p.Cluster.Kind(p.Object.Kind())
		if err != nil {
			p.Abort(err)
			kind = &apiserver.Kind{}
		}
		s.size = kind.Shape.Measure(p.Object.Value())
		s.kind = kind.Sized(s.size)
	}
	return s.kind
}

// FindInSchema returns the values that pass a test, or none in a kind with no full schema.
func (p *Pass) FindInSchema(test func(*schema.Site) bool) []schema.Site {
	if !p.Kind().IsChecked() {
		return nil
	}
	return p.Kind().Shape.Find(p.Object.Value(), test)
}

// FindMisfits is [Pass.FindInSchema] among the values for which [schema.Site.IsMisfit] holds. The rules share one search for those.
func (p *Pass) FindMisfits(test func(*schema.Site) bool) (found []schema.Site) {
	s := p.subject
	if s.misfits == nil {
		s.misfits = new(p.FindInSchema((*schema.Site).IsMisfit))
	}
	for _, site := range *s.misfits {
		if test(&site) {
			found = append(found, site)
		}
	}
	return found
}

// Verdict returns what the server makes of the object as a create. It is worked out once, since the edits that it lists do not change it.
func (p *Pass) Verdict() *apiserver.Verdict {
	s := p.subject
	if s.verdict == nil {
		s.verdict = &apiserver.Verdict{} // Should a library panic, the later rules have nothing to do.
		*s.verdict = Remember(p, "create in "+p.Settings.Namespace, func() apiserver.Verdict {
			return p.Kind().Judge(apiserver.Request{Object: p.Object.Value(), Namespace: p.Settings.Namespace})
		})
	}
	return s.verdict
}

// ForgetVerdict follows an edit that changes what is stored.
func (p *Pass) ForgetVerdict() { p.subject.verdict = nil }

// Old looks the object up in the base revision, and then among the live objects.
func (p *Pass) Old() state.Old {
	old, err := p.Cluster.FindOld(p.Base, p.Object, p.Settings.Namespace)
	if err != nil {
		p.Abort(err)
	}
	return old
}

// MayBePartial reports whether a live object may supply the fields that the object lacks.
// The base revision cannot rule that out, since the live object is someone else's.
func (p *Pass) MayBePartial() bool {
	if !p.App.Deployer.Schedule(p.Object).IsPartial {
		return false
	}
	live, _ := p.Cluster.FindLive(p.Object, p.Settings.Namespace) // Old reports the error.
	return !live.IsAbsent
}

// Apply returns how the object is sent to the cluster. An edit must not depend on it; see [Pass.StatedStrategy].
func (p *Pass) Apply() deploy.Apply { return p.App.Deployer.Apply(p.App, p.Object, p.Old().Object) }

// rehearser is a deployer that compares objects with the live ones.
type rehearser interface {
	Rehearse(app *deploy.App, o *manifest.Object, old state.Old, endpoint *apiserver.Endpoint) deploy.Rehearsal
}

// Rehearsal plays the object's sync, once. That costs several verdicts, and is for the phase Judge.
func (p *Pass) Rehearsal() deploy.Rehearsal {
	s := p.subject
	if s.rehearsal == nil {
		s.rehearsal = &deploy.Rehearsal{} // Should a library panic, the later rules have nothing to do.
		if deployer, compares := p.App.Deployer.(rehearser); compares && p.Kind().Endpoint != nil {
			*s.rehearsal = deployer.Rehearse(p.App, p.Object, p.Old(), p.Kind().Endpoint)
		}
	}
	return *s.rehearsal
}

// IsSkipped reports whether the sync leaves the object out for being in sync already.
func (p *Pass) IsSkipped() bool {
	return p.Apply().SkipsIfInSync && p.Old().IsFromBase && p.Rehearsal().IsSkipped
}

// Schedule returns whether and when any object is applied. A rule that edits learns only what the object itself says.
func (p *Pass) Schedule(o *manifest.Object) deploy.Schedule {
	schedule := cmp.Or(p.ScopeOf(o), p.Scope).App.Deployer.Schedule(o)
	if p.Rule.Phase != Judge {
		schedule.IsPartial = schedule.StatesPartial
	}
	return schedule
}

// StatedStrategy is the apply strategy as far as it is known where edits are made.
func (p *Pass) StatedStrategy() deploy.Strategy {
	return p.App.Deployer.StatedStrategy(p.App, p.Object, p.ClientSideSize() > kubectl.AnnotationRoom)
}

// ClientSideSize returns the size of the annotations that a client-side apply would send, or 0 if that is far below the limit.
func (p *Pass) ClientSideSize() int {
	// mostGrowth is how much larger a byte gets: JSON spells < in six, and an annotation counts once more as itself.
	const mostGrowth = 7
	p.Kind() // It measures the object.
	s := p.subject
	if s.size.Bytes*mostGrowth < kubectl.AnnotationRoom {
		return 0
	}
	if s.clientSideSize == 0 {
		s.clientSideSize = kubectl.ClientSideSize(p.Object)
	}
	return s.clientSideSize
}

// IsSaved reports whether the edits to the object outlast this run.
func (p *Pass) IsSaved() bool {
	// Of the programs that run a KRM function, only kustomize build is known to throw the items away. It marks each one.
	return p.App.SavesSources && p.Object.Annotation("kustomize.config.k8s.io/id") == ""
}

// isAuthored reports whether the object's text is as its author typed it. kpt names the file of each item.
func (p *Pass) isAuthored() bool {
	hasFile := p.Object.Annotation("internal.config.kubernetes.io/path")+p.Object.Annotation("config.kubernetes.io/path") != ""
	return p.Object.Route().IsAuthored || (hasFile && p.IsSaved())
}
