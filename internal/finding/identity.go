package finding

import (
	"regexp"
	"strings"
	"sync"
)

// Identity is the same for one finding in two revisions of an app.
type Identity struct {
	rule, kind, namespace, name, text string
	severity                          Severity
	// failsSync tells an old mistake from the same one under a way of applying that it stops.
	failsSync bool
}

// The API server's own messages spell out list positions, so they cannot be left out where a record is made.
var movingParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]|\S*/\S*:\d+|\S+\.(ya?ml|json):\d+`) })

// Identity leaves out lines and list positions, which move when something else changes.
// The message counts, so that an old finding at a field hides no new one.
func (r Record) Identity() Identity {
	words := strings.Fields(r.Field + " " + r.Message)
	for i, word := range words {
		if strings.ContainsAny(word, "[:") { // The pattern is slow, and matches no other word.
			words[i] = movingParts().ReplaceAllString(word, "")
		}
	}
	text := strings.Join(words, " ")
	return Identity{r.Rule, r.Object.Kind, r.Object.Namespace, r.Object.LastingName(), text, r.Severity, r.Has(FailsSync)}
}
