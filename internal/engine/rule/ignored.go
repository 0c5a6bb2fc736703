package rule

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
)

// MayBeIgnored is the doubt about a refused update of a field that [Subject.KeptLive] may cover.
const MayBeIgnored = "the Application's ignoreDifferences may keep the live value"

// Ignored returns the fields that Argo CD leaves out of its diff, which only plan knows. Hooks are not compared.
func (s *Subject) Ignored() argosync.Ignored {
	if _, isHook := argosync.Phases(s.Object); isHook || s.Host.Role() != Deployed {
		return argosync.Ignored{}
	}
	entries := s.Host.Plan.Application.Get("spec", "ignoreDifferences").Items()
	if argoCD := s.Host.Plan.ArgoCD; argoCD != nil {
		entries = append(entries, argoCD.IgnoredDifferences...)
	}
	return argosync.IgnoredIn(s.Object, entries)
}

// showsDrift reports whether Argo CD's diff would show that a field is stored otherwise than it is stated.
func (s *Subject) showsDrift(path manifest.Path, effect Effect) bool {
	if _, isHook := argosync.Phases(s.Object); isHook || s.IsExcluded() || s.Ignored().MayCover(path) {
		return false
	}
	plan := s.Host.Plan
	if plan == nil {
		return true
	}
	return plan.Role == Deployed && (effect == AlwaysDrifts || !plan.ArgoCD.DiffsServerSide(plan.Application))
}

// KeptLive returns the fields for which a sync sends the live value in place of the manifest's.
func (s *Subject) KeptLive() argosync.Ignored {
	if !slices.Contains(s.Sync().AppOptions, "RespectIgnoreDifferences=true") {
		return argosync.Ignored{}
	}
	return s.Ignored()
}
