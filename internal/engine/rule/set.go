package rule

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// Set is rules in the order in which they run.
type Set []*Rule

// NewSet orders the groups' rules by phase, and within a phase as they are given.
func NewSet(groups []*Group) Set {
	var set Set
	for _, group := range groups {
		for _, r := range group.Rules {
			r.examples = group.Examples
			set = append(set, r)
		}
	}
	slices.SortStableFunc(set, func(a, b *Rule) int { return cmp.Compare(a.Phase, b.Phase) })
	return set
}

// Find returns the rule with that ID.
func (s Set) Find(id string) (*Rule, error) {
	if i := slices.IndexFunc(s, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return s[i], nil
	}
	return nil, s.unknownRule(id)
}

// Select returns the rules that the settings turn on, in order.
// An opt-in rule needs enable, or its exact ID in only. disable wins over both.
func (s Set) Select(settings config.Config) (Set, error) {
	if err := s.CheckPatterns(slices.Concat(settings.Only, settings.Disable, settings.Enable)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(s), func(r *Rule) bool {
		wanted := !r.OptIn && (len(settings.Only) == 0 || r.matches(settings.Only))
		wanted = wanted || slices.Contains(settings.Only, r.ID) || r.isEnabled(settings)
		return !wanted || r.matches(settings.Disable)
	}), nil
}

// isEnabled takes no glob for a rule with a setting of its own, since '*' would then fail every object that has no schema.
func (r *Rule) isEnabled(settings config.Config) bool {
	if r.Setting != nil {
		return r.Setting(settings) || slices.Contains(settings.Enable, r.ID)
	}
	return r.OptIn && r.matches(settings.Enable)
}

// Matching returns the rules that an ID or glob names, opt-in or not.
func (s Set) Matching(pattern string) (Set, error) {
	patterns := []string{pattern}
	return slices.DeleteFunc(slices.Clone(s), func(r *Rule) bool { return !r.matches(patterns) }), s.CheckPatterns(patterns)
}

func (r *Rule) matches(patterns []string) bool {
	// A star also covers the slash, so that * means every rule.
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", ":") }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// The rules are selected for each app, and nearly every pattern is an ID or a group.
		if start, isOpen := strings.CutSuffix(pattern, "*"); !strings.ContainsAny(start, `*?[\`) {
			return start == r.ID || (isOpen && strings.HasPrefix(r.ID, start))
		}
		matched, _ := path.Match(flatten(pattern), flatten(r.ID))
		return matched
	})
}

// CheckPatterns returns an error for the first ID or glob that matches no rule.
func (s Set) CheckPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !IsRetired(pattern) && !slices.ContainsFunc(s, func(r *Rule) bool { return r.matches([]string{pattern}) }) {
			return s.unknownRule(pattern)
		}
	}
	return nil
}

// IsRetired reports whether an ID is that of a rule that is gone. Stored configs and annotations may still name it.
func IsRetired(id string) bool { return id == "server/remove-zero-values" }

func (s Set) unknownRule(pattern string) error {
	if IsRetired(pattern) {
		return fmt.Errorf("the rule %s is retired, and does nothing", pattern)
	}
	var candidates []string
	for _, r := range s {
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
