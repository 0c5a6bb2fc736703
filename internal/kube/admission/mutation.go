package admission

import (
	"cmp"
	"context"
	"reflect"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// Mutator returns what the mutating policies and webhooks do to a request, or nil if there are none.
// The request needs no Object or Old, since those are given to the result.
func (c *Chain) Mutator(ctx context.Context, request Request) apiserver.Mutator {
	if len(c.mutators) == 0 {
		return nil
	}
	return func(strategy deploy.Strategy, merged, old map[string]any, isWritten bool) apiserver.Mutation {
		request := request
		request.Strategy = strategy
		request.Object, request.Old, request.OldIsWritten = merged, old, isWritten
		assumed := c.likeliest(request)
		m := c.mutateDynamically(ctx, assumed, request)
		assumed.isReversed = true
		if c.dependsOnOrder && m.Object != nil && !reflect.DeepEqual(m.Object, c.mutateDynamically(ctx, assumed, request).Object) {
			m.AddDoubt("the server takes mutating policies in no fixed order")
		}
		return m
	}
}

// mutateDynamically runs the dynamic steps. If the old object is only a manifest, it first gets what they did when it was created.
func (c *Chain) mutateDynamically(ctx context.Context, assumed scenario, request Request) (m apiserver.Mutation) {
	mutated := func(one Request) map[string]any {
		r := c.start(assumed, one)
		if r == nil {
			return one.Object
		}
		r.skipsBuiltins = true
		r.mutateWith(ctx, c.steps)
		m.AddDoubt(r.Doubt)
		m.MayComplete = cmp.Or(m.MayComplete, r.mayComplete)
		object, err := r.encode(r.object, r.Kind.Version)
		if r.lastChange.by == "" || err != nil {
			return one.Object
		}
		m.By = r.lastChange.by
		m.MayHaveSecret = m.MayHaveSecret || r.mayHaveSecret
		return object
	}
	if request.OldIsWritten {
		creation := request
		creation.Object, creation.Old = request.Old, nil
		request.Old = mutated(creation)
	}
	if object := mutated(request); m.By != "" {
		m.Object, m.Old = object, request.Old
	}
	return m
}
