package admission

import (
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

// review is what admission says of one object.
type review struct {
	findings []admission.Finding
	// isForcedPast says that only its update is refused, and that the deployer then creates it anew.
	isForcedPast bool
}

// reviewOf takes the object through the chain once, for all the rules.
func reviewOf(pass *rule.Pass) review {
	chain := request.Chain(pass)
	if chain == nil {
		return review{}
	}
	return rule.Once(pass, func() review {
		unserved := pass.Kind().Unserved
		if !chain.MayApply(request.Outline(pass.Scope, pass.Object, pass.Kind())) || (unserved != nil && !unserved.Doubtful) {
			return review{}
		}
		// What validation refuses never gets as far as most steps.
		if request.IsUpdate(pass) {
			return reviewUpdate(pass, chain)
		}
		if slices.ContainsFunc(request.CreateRefusals(pass), isRefusedByEveryApply) {
			return review{}
		}
		return review{findings: chain.Admit(pass.Context, request.AsNew(pass))}
	})
}

func reviewUpdate(pass *rule.Pass, chain *admission.Chain) review {
	update := request.Update(pass)
	if update.IsRefused() || update.Stored == nil {
		return review{}
	}
	r := review{findings: chain.Admit(pass.Context, request.AsUpdate(pass, update))}
	// A policy calls what it denies invalid, which is the answer that kubectl's --force acts on.
	isDenial := func(f admission.Finding) bool {
		return f.Effect == admission.Refused && f.Plugin == admission.ValidatingPolicy && f.Target == admission.Itself
	}
	isRefusal := func(f admission.Finding) bool { return f.Effect == admission.Refused }
	if apply := pass.Apply(); apply.Forces && apply.Recreation != nil && slices.ContainsFunc(r.findings, isDenial) && !pass.IsSkipped() {
		r.isForcedPast = !slices.ContainsFunc(chain.Admit(pass.Context, request.AsNew(pass)), isRefusal)
	}
	return r
}

func isRefusedByEveryApply(refusal apiserver.Refusal) bool {
	return !refusal.Doubtful && refusal.Unless&apiserver.ClientSide == 0
}

// at is enough of a field to report on, and spares reading the object.
func at(path manifest.Path) manifest.Field { return manifest.Field{Path: path} }
