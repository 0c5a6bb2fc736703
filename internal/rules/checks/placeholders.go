package checks

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Report records a finding, unless a later step may still fill in the text at the field or one of the values that it rests on.
func Report(pass *rule.Pass, at manifest.Field, finding rule.Finding, restsOn ...string) {
	if !manifest.MayBePlaceholder(at.Text()) && !slices.ContainsFunc(restsOn, manifest.MayBePlaceholder) {
		pass.Report(at, finding)
	}
}

// TextsBelow returns every key and string at or below the fields, for [Report].
func TextsBelow(fields ...manifest.Field) []string {
	var texts []string
	for _, field := range fields {
		texts = append(texts, field.Key(), field.Text())
		texts = append(texts, TextsBelow(append(field.Entries(), field.Items()...)...)...)
	}
	return texts
}

// MayBeSubstituted is [manifest.MayBePlaceholder] for a text whose own language is Go's templates.
func MayBeSubstituted(template string) bool {
	return strings.Contains(template, "$$") || manifest.MayBePlaceholder(strings.ReplaceAll(template, "{{", ""))
}
