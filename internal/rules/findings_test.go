package rules

import "strings"

// findings turns pairs of an input's varying part and its expected records, joined by " AND ", into cases.
func findings(input func(string) string, pairs ...string) []ruleCase {
	var cases []ruleCase
	for i := 0; i < len(pairs); i += 2 {
		c := ruleCase{name: pairs[i], input: input(pairs[i])}
		if pairs[i+1] != "" {
			c.want = strings.Split(pairs[i+1], " AND ")
		}
		cases = append(cases, c)
	}
	return cases
}
