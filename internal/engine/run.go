package engine

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Run is the objects of one app on their way through the phases.
type Run struct {
	// MayHoldCRDs makes custom resources wait until the whole input is read. Set it before [Run.Receive].
	MayHoldCRDs bool
	// Base is what the base revision of a change applies to the cluster, or nil. Set it before [Run.Receive].
	Base *state.Revision
	// Log, if set, gets all that the rules read of other apps and of the base. The runs of one [Judge] all have one, or none has.
	Log *reads.Log
	// Secrets are those of the objects that were received.
	Secrets redact.Secrets

	scope  rule.Scope
	phases [rule.Annotate + 1]rule.Set
	// waits has the kinds that are not edited until the whole input is read.
	waits map[kschema.GroupKind]bool
	// memory is about how much the waiting objects take.
	memory atomic.Int64
	err    atomic.Pointer[error]

	lock     sync.Mutex
	received map[*manifest.Object]*rule.Subject
	crds     map[*manifest.Object]*schema.CRD
	// subjects are the objects that rules see, in the order of the input.
	subjects []*rule.Subject
	// ownCRDs are the app's own, and before is the cluster without them. [Run.Edit] sets both.
	ownCRDs []*schema.CRD
	before  *state.Cluster
	// isJudged is set by [Judged].
	isJudged bool
}

// New selects the rules by the app's settings and role. It fills in the scope's Settings and Abort.
func New(scope rule.Scope) (*Run, error) {
	scope.Settings = &scope.App.Settings
	selected, err := scope.AllRules.Select(*scope.Settings)
	if err != nil {
		return nil, err
	}
	r := &Run{
		scope: scope,
		waits: map[kschema.GroupKind]bool{}, received: map[*manifest.Object]*rule.Subject{}, crds: map[*manifest.Object]*schema.CRD{},
	}
	r.scope.Abort = func(err error) { r.err.CompareAndSwap(nil, &err) }
	for _, one := range selected {
		if !one.Serves(scope.App.Role) {
			continue
		}
		r.phases[one.Phase] = append(r.phases[one.Phase], one)
		// What a rule relates must be in the same phase as its object. What one judges would only be parsed twice.
		switch one.Phase {
		case rule.Relate:
			r.wait(slices.Concat(one.Kinds, one.Reads))
		case rule.Judge:
			r.wait(one.Kinds)
		}
	}
	return r, nil
}

// Judged returns the run of an app whose verdicts are known. [Judge] only shows its objects to the other apps.
func Judged(scope rule.Scope, objects []*manifest.Object) *Run {
	scope.Settings = &scope.App.Settings
	r := &Run{scope: scope, before: scope.Cluster, isJudged: true}
	for _, o := range objects {
		if crd := crdOf(o); crd != nil {
			r.ownCRDs = append(r.ownCRDs, crd)
		}
		if !isExempt(o) {
			r.subjects = append(r.subjects, &rule.Subject{Scope: &r.scope, Object: o})
		}
	}
	return r
}

func isExempt(o *manifest.Object) bool { return o.IsLocal() || o.IsEncrypted() }

func crdOf(o *manifest.Object) *schema.CRD {
	crd := schema.NewCRD(o)
	if crd != nil {
		crd.InInput = !isExempt(o)
	}
	return crd
}

func (r *Run) wait(kinds []kschema.GroupKind) {
	for _, kind := range kinds {
		r.waits[kind] = true
	}
}

// Err returns what has ended the run, if anything has.
func (r *Run) Err() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Receive takes an object as soon as it is parsed, from any goroutine. One that no other object can
// matter to is edited and freed at once, so that few values are in memory together.
func (r *Run) Receive(o *manifest.Object) {
	o.Destination = r.scope.Settings.Namespace
	o.AddTo(&r.Secrets)
	cursor := r.Log.Cursor()
	s := &rule.Subject{Scope: &r.scope, Object: o, Base: r.Base.Noting(cursor), Cursor: cursor}
	hasRules := !isExempt(o)
	waits := hasRules && r.mustWait(o)
	switch {
	case waits:
		r.hold(o)
	case hasRules:
		r.apply(s, alone, rule.Repair, rule.Adjust, rule.Store)
	}
	crd := crdOf(o)
	if !waits {
		s.Free()
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if crd != nil {
		r.crds[o] = crd
	}
	if hasRules {
		r.received[o] = s
	}
}

func (r *Run) mustWait(o *manifest.Object) bool {
	return r.waits[o.Kind().GroupKind()] || (r.MayHoldCRDs && !apiserver.IsBuiltin(o.Kind())) || len(r.phases[rule.Annotate]) > 0
}

// hold counts an object that stays in memory, and ends the run past the limit.
func (r *Run) hold(o *manifest.Object) {
	limit := 2 * min(max(r.scope.Settings.SizeLimit(), manifest.DefaultMaxSize), 1<<50)
	if r.memory.Add((*schema.Shape)(nil).Measure(o.Value()).Memory()) > limit {
		const reason = "the objects that are compared with each other need more than the limit of %d MiB of memory; --max-size raises it"
		r.scope.Abort(&manifest.InputError{Position: finding.Position{File: o.Position(nil).File}, Reason: fmt.Sprintf(reason, limit>>20)})
	}
}

// gather puts what was received into the order of the input, adds its CRDs to the cluster, and returns what waits.
func (r *Run) gather(objects []*manifest.Object) (waiting []*rule.Subject) {
	for _, o := range objects {
		if crd := r.crds[o]; crd != nil {
			r.ownCRDs = append(r.ownCRDs, crd)
		}
		s := r.received[o]
		if s == nil {
			continue
		}
		r.subjects = append(r.subjects, s)
		if !o.Finished() {
			waiting = append(waiting, s)
		}
	}
	r.received, r.crds = nil, nil
	r.before = r.scope.Cluster
	r.scope.Cluster = r.before.With(r.ownCRDs)
	return waiting
}

// SetUnseen tells the rules what else goes to the cluster. Call it before [Judge].
func (r *Run) SetUnseen(unseen []rule.Unseen) { r.scope.Unseen = unseen }

// Memory returns that of the app's scope.
func (r *Run) Memory() *rule.Memory { return r.scope.Memory }

// Cluster returns the app's destination, with the CRDs that are known so far.
func (r *Run) Cluster() *state.Cluster { return r.scope.Cluster }
