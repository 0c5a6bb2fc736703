package apiserver

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"unicode/utf8"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

var patterns parallel.Memo[string, *regexp.Regexp]

// whyOutOfLimits checks one value, and nothing inside it, against an enum, a pattern and bounds.
// The server's validator would have to be built for the whole schema, of which an object uses a small part.
func whyOutOfLimits(limits *structural.ValueValidation, value any) string {
	isChosen := func(choice structural.JSON) bool { return reflect.DeepEqual(choice.Object, value) }
	if limits.Enum != nil && !slices.ContainsFunc(limits.Enum, isChosen) {
		var choices []string
		for _, choice := range limits.Enum {
			text, isText := choice.Object.(string)
			if !isText {
				text = manifest.Inline(choice.Object)
			}
			choices = append(choices, text)
		}
		return field.NotSupported(nil, shown(value), choices).ErrorBody()
	}
	var reason string
	switch v := value.(type) {
	case string:
		reason = whyNotWithin(int64(utf8.RuneCountInString(v)), limits.MinLength, limits.MaxLength, "have %s %v characters")
		if !matches(limits.Pattern, v) {
			reason = "must match '" + limits.Pattern + "'"
		}
	case int64:
		reason = whyNotWithin(float64(v), limits.Minimum, limits.Maximum, "be %s %v")
	case float64:
		reason = whyNotWithin(v, limits.Minimum, limits.Maximum, "be %s %v")
	case []any:
		reason = whyNotWithin(int64(len(v)), limits.MinItems, limits.MaxItems, "have %s %v items")
	}
	if reason == "" {
		return ""
	}
	return field.Invalid(nil, shown(value), reason).ErrorBody()
}

func whyNotWithin[T int64 | float64](n T, least, most *T, wording string) string {
	switch {
	case least != nil && n < *least:
		return "must " + fmt.Sprintf(wording, "at least", manifest.Inline(*least))
	case most != nil && n > *most:
		return "must " + fmt.Sprintf(wording, "at most", manifest.Inline(*most))
	}
	return ""
}

// matches is true for a pattern that Go cannot compile, which no server has.
func matches(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	compiled, err := patterns.Get(pattern, func() (*regexp.Regexp, error) { return regexp.Compile(pattern) })
	return err != nil || compiled.MatchString(text)
}

func shown(value any) any {
	if isShortScalar(value) {
		return value
	}
	return field.OmitValueType{}
}
