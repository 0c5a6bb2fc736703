package kyverno

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/manifest"
)

// A policy may come from a pull request. So a rule that would make the program call out is never handed to it.

// liveKeys and liveWords are what a classic rule or exception may have that needs more than the request.
var (
	liveKeys = []struct{ key, reason string }{
		{"apiCall", needsLiveCall}, {"globalReference", needsLiveCall}, {"paramKind", needsLiveCall},
		{"imageRegistry", needsRegistry}, {"verifyImages", needsRegistry}, {"manifests", needsRegistry},
	}
	liveWords = sync.OnceValue(func() map[string]*regexp.Regexp {
		return map[string]*regexp.Regexp{
			needsRequester: regexp.MustCompile(`request\.(userInfo|roles|clusterRoles|options)|` +
				`\{\{([^}]*[\s(,])?serviceAccountName|\bauthorizer\.\w+\(`),
			needsLiveCall:  regexp.MustCompile(`is_external_url`),
			needsClock:     regexp.MustCompile(`\b(time_now|time_now_utc|time_since|random)\s*\(`),
			needsNamespace: regexp.MustCompile(`namespaceObject\W+(metadata\W+(labels|annotations)|spec|status)`),
		}
	})
)

// needsOf says, as a clause, what a rule or an exception needs besides the request, or "".
func needsOf(stated manifest.Field) string {
	for _, block := range stated.Select("match", "match.any[]", "match.all[]", "exclude", "exclude.any[]", "exclude.all[]") {
		if block.Get("subjects").Len()+block.Get("roles").Len()+block.Get("clusterRoles").Len() > 0 {
			return needsRequester
		}
	}
	return needsIn(stated)
}

func needsIn(field manifest.Field) (needs string) {
	// Kyverno reads parts of a rule without regard to the case of a key.
	hasKey := func(key string) bool { return strings.EqualFold(field.Key(), key) }
	for _, live := range liveKeys {
		if hasKey(live.key) && field.Len() > 0 {
			return live.reason
		}
	}
	for _, reason := range reasons {
		if words := liveWords()[reason]; words != nil && words.MatchString(field.Text()) {
			return reason
		}
	}
	for _, child := range slices.Concat(field.Entries(), field.Items()) {
		needs = cmp.Or(needs, needsIn(child))
	}
	isMoreThanVariable := func(part manifest.Field) bool { return part.Key() != "name" && part.Key() != "variable" }
	for _, entry := range field.Items() {
		if hasKey("context") && slices.ContainsFunc(entry.Entries(), isMoreThanVariable) {
			needs = cmp.Or(needs, needsLiveCall)
		}
	}
	return needs
}
