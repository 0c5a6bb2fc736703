package admission

import (
	"cmp"
	"reflect"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// Mutator returns what the mutating policies and webhooks do to the updates of a request that has no content yet, or nil.
func (c *Chain) Mutator(request Request) apiserver.Mutator {
	if len(c.mutating)+len(c.mutatingWebhooks) == 0 {
		return nil
	}
	return func(way deploy.Strategy, merged, old map[string]any, isWritten bool) apiserver.Mutation {
		request := request
		request.Strategy, request.Object, request.Old, request.OldIsWritten = way, merged, old, isWritten
		assumed := c.likeliest(request)
		m := c.mutateUpdate(assumed, request)
		if assumed.isReversed = true; len(c.mutating) > 1 && m.Object != nil && !reflect.DeepEqual(m.Object, c.mutateUpdate(assumed, request).Object) {
			m.Unknown = cmp.Or(m.Unknown, "the server takes mutating policies in no fixed order")
		}
		return m
	}
}

// mutateUpdate first takes an old object as written through its own creation.
func (c *Chain) mutateUpdate(assumed circumstances, request Request) (m apiserver.Mutation) {
	mutated := func(one Request) map[string]any {
		r := c.start(assumed, one)
		if r == nil {
			return one.Object
		}
		r.applyPolicies()
		r.reapplyPolicies()
		r.callWebhooks(c.mutatingWebhooks)
		m.Unknown = cmp.Or(m.Unknown, r.doubt)
		object, err := r.encode(r.object, r.Kind.Version)
		if r.lastPolicy == "" || err != nil {
			return one.Object
		}
		m.By, m.HoldsSecret = r.lastPolicy, m.HoldsSecret || r.hidesValues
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
