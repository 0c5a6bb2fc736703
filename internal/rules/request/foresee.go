package request

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/manifest"
)

// foresee returns the requests that the rules will put to a chain, for all objects that are judged together.
func foresee(pass *rule.Pass, chain *admission.Chain) (requests []admission.Request) {
	gather := &rule.Rule{ID: pass.Rule.ID, Phase: rule.Judge, Run: func(other *rule.Pass) {
		requests = append(requests, requestsOf(other)...)
	}}
	byName := func(a, b *manifest.Object) int { return cmp.Compare(a.Ref().String(), b.Ref().String()) }
	for _, o := range slices.SortedFunc(pass.Objects.All(), byName) {
		scope := pass.ScopeOf(o)
		// The object's own verdict reports the error.
		if kind, err := scope.Cluster.Kind(o.Kind()); err == nil && chain.MayNeedPreparing(Outline(scope, o, kind)) {
			// The object's own subject may be at work elsewhere.
			(&rule.Subject{Scope: scope, Object: o, Base: pass.Base}).Run(gather, pass.Objects)
		}
	}
	return requests
}

// requestsOf may not ask for the chain, which is still being made. So it also returns a create wherever one may follow an update.
func requestsOf(pass *rule.Pass) []admission.Request {
	old, apply := pass.Old(), pass.Apply()
	if old.Object == nil || old.Object.IsEncrypted() || old.Doubtful || !pass.Kind().IsChecked() || apply.Fate != deploy.Updated {
		return []admission.Request{AsNew(pass)}
	}
	update := updateWith(pass, apply, nil)
	switch {
	case update.NotAnUpdate != nil || update.Stored == nil:
		return []admission.Request{AsNew(pass)}
	case apply.Recreation != nil:
		return []admission.Request{AsUpdate(pass, update), AsNew(pass)}
	}
	return []admission.Request{AsUpdate(pass, update)}
}
