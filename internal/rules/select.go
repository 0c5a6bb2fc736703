package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/suggest"
)

// Find returns the rule with that ID.
func Find(id string) (*Rule, error) {
	if i := slices.IndexFunc(All, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return All[i], nil
	}
	return nil, unknownRule(id)
}

// Select returns the rules that the settings turn on, in order.
// An opt-in rule needs enable, or its exact ID in only. disable wins over both.
func Select(settings config.Config) ([]*Rule, error) {
	if err := checkPatterns(slices.Concat(settings.Only, settings.Disable, settings.Enable)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(All), func(r *Rule) bool {
		wanted := !r.OptIn && (len(settings.Only) == 0 || r.matches(settings.Only))
		wanted = wanted || slices.Contains(settings.Only, r.ID) || (r.OptIn && r.matches(settings.Enable))
		if r == annotateWarnings {
			wanted = settings.Annotate == config.On || slices.Contains(settings.Only, r.ID)
		}
		return !wanted || r.matches(settings.Disable)
	}), nil
}

// Matching returns the rules that an ID or glob names, opt-in or not.
func Matching(pattern string) ([]*Rule, error) {
	return slices.DeleteFunc(slices.Clone(All), func(r *Rule) bool { return !r.matches([]string{pattern}) }), checkPatterns([]string{pattern})
}

func (r *Rule) matches(patterns []string) bool {
	// A star also covers the slash, so that * means every rule.
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", ":") }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(flatten(pattern), flatten(r.ID))
		return matched
	})
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(All, func(r *Rule) bool { return r.matches([]string{pattern}) }) {
			return unknownRule(pattern)
		}
	}
	return nil
}

func unknownRule(pattern string) error {
	var candidates []string
	for _, r := range All {
		group, name, _ := strings.Cut(r.ID, "/")
		switch pattern {
		case group:
			return fmt.Errorf("no rule matches %q; did you mean %q?", pattern, group+"/*")
		case name:
			return fmt.Errorf("no rule matches %q; did you mean %q?", pattern, r.ID)
		}
		candidates = append(candidates, r.ID, group+"/*")
	}
	return fmt.Errorf("no rule matches %q%s", pattern, cmp.Or(suggest.Hint(pattern, candidates), "; preadmit rules lists them"))
}
