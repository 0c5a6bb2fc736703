package admission

import (
	"context"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Guards is replaced by Config.
type Guards = Config

// GuardKinds is replaced by Kinds.
var GuardKinds = Kinds

// TrackingAnnotation is replaced by argosync.TrackingAnnotation.
const TrackingAnnotation = argosync.TrackingAnnotation

// pendingKind is that of Request.Known, which is replaced by Request.Type.
type pendingKind = *apiserver.Kind

// Sender is replaced by fields of Request: Strategy, OldHasLastApplied for WasApplied, and Marks.
// Marks is argosync.Marks(o, app, destination) for Tracked, argosync.PossibleMarks(o, destination) for MayBeTracked, and else nil.
// Both know that a CRD gets no mark.
type Sender struct {
	Strategy   deploy.Strategy
	Tracking   uint8
	App        string
	WasApplied bool
}

// These go with Sender.
const (
	MayBeTracked = iota + 1
	Tracked
)

func (r Request) current() Request {
	r.Type, r.Strategy, r.OldHasLastApplied = r.Known, r.Sender.Strategy, r.Sender.WasApplied
	if r.Sender.Tracking == 0 {
		return r
	}
	metadata := map[string]any{"name": manifest.Field{Value: r.Object}.Get("metadata", "name").Text(), "namespace": r.Namespace}
	apiVersion, kind := r.Kind.ToAPIVersionAndKind()
	o, err := manifest.ReadMap(manifest.Source{Data: manifest.YAML(map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": metadata})})
	if err != nil {
		panic(err)
	}
	r.Marks = argosync.PossibleMarks(o, r.Destination)
	if r.Sender.Tracking == Tracked {
		r.Marks = argosync.Marks(o, r.Sender.App, r.Destination)
	}
	return r
}

// Review is replaced by Admit.
func (c *Chain) Review(request Request) []Finding {
	return c.Admit(context.Background(), request.current())
}

// MayGuard is replaced by MayApply.
func (c *Chain) MayGuard(request Request) bool { return c.MayApply(request.current()) }

// Add is replaced by Charge.
func (t *Tally) Add(request Request, replicas int64) []string {
	return t.Charge(context.Background(), request.current(), replicas)
}

// Mutator is replaced by UpdateMutator.
func (c *Chain) Mutator(request Request) apiserver.Mutator {
	if len(c.mutators) == 0 {
		return nil
	}
	return func(strategy deploy.Strategy, merged, old map[string]any, isWritten bool) apiserver.Mutation {
		request := request
		request.Object = merged
		return c.UpdateMutator(context.Background(), request.current())(strategy, merged, old, isWritten)
	}
}
