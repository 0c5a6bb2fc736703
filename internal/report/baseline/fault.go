package baseline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// These digests are stored: a change to how they are made turns accepted findings into new ones.
// They are made of a record alone, which holds no value of a Secret.

var (
	// sourcePosition is a file or a line outside quotes, which moves, or is spelled from the working directory.
	sourcePosition = regexp.MustCompile(`(^|\s)([^\s"]+\.(ya?ml|json|jsonnet|tpl)\b(:\d+)*|line \d+)`)
	// hint depends on what else there is.
	hint = regexp.MustCompile(`; did you mean "[^"]*"\?`)
	// hashedWord may end in a hash of kustomize's.
	hashedWord = regexp.MustCompile(`[\w.-]+-\w{10}\b`)
	// detail is what is no prose: a quoted text, a number, or a word with punctuation within it.
	detail = regexp.MustCompile(`"(\\.|[^"\\])*"|\w+([-./:=]\w+)+|\w*\d\w*`)
)

func withoutHashes(text string) string {
	return hashedWord.ReplaceAllStringFunc(text, func(word string) string {
		stem, _ := finding.CutHash(word)
		return stem
	})
}

// lastingMessage leaves out what changes while the fault stays.
func lastingMessage(r finding.Record) string {
	message := listPosition.ReplaceAllString(r.Message, "[]")
	message = sourcePosition.ReplaceAllString(message, "")
	message = hint.ReplaceAllString(message, "")
	return withoutHashes(message)
}

func wordingOf(r finding.Record) string { return digest(lastingMessage(r)) }

// faultOf covers the details of the message, which outlast a rewording, and the value that is refused or edited.
// Any other warning is often true of any value, or of one that is drawn at random.
func faultOf(r finding.Record, severity finding.Severity) string {
	details := detail.FindAllString(lastingMessage(r), -1)
	for i, one := range details {
		details[i] = strings.Trim(one, `"`)
	}
	slices.Sort(details)
	details = slices.Compact(details)
	if severity == finding.Error || r.IsChange() {
		details = append(details, withoutHashes(r.Subject.Value))
	}
	return digest(details...)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:4])
}
