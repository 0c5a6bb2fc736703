package rule

import (
	"slices"

	"github.com/preadmit/preadmit/internal/argosync"
)

// MayBeIgnored is the doubt about a refused update of a field that [Subject.KeptLive] may cover.
const MayBeIgnored = "the Application's ignoreDifferences may keep the live value"

// Ignored returns the fields that Argo CD leaves out of its diff, which only plan knows. Hooks are not compared.
func (s *Subject) Ignored() argosync.Ignored {
	if _, isHook := argosync.Phases(s.Object); isHook || s.Host.Role() != Deployed {
		return argosync.Ignored{}
	}
	return argosync.IgnoredIn(s.Object, s.Host.Plan.Application.Get("spec", "ignoreDifferences").Items())
}

// KeptLive returns the fields for which a sync sends the live value in place of the manifest's.
func (s *Subject) KeptLive() argosync.Ignored {
	if !slices.Contains(s.Sync().AppOptions, "RespectIgnoreDifferences=true") {
		return argosync.Ignored{}
	}
	return s.Ignored()
}
