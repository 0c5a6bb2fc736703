package kyverno

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/manifest"
)

// selections matches each chain of selections, such as object.spec.?tls or element.hosts[0].name, with a bracket if it ends in a call.
// It also matches a text in quotes, to pass over it.
var selections = sync.OnceValues(func() (chain, step *regexp.Regexp) {
	return regexp.MustCompile(`'[^']*'|"[^"]*"|(\w*)((?:(?:\[[^\]]*\])*\.\??[a-zA-Z]\w*)+)(\(?)`), regexp.MustCompile(`\.\??([a-zA-Z]\w*)`)
})

// FieldsIn returns the names that a CEL or JMESPath expression may select from an object, besides those of its metadata.
func FieldsIn(expression string) (names []string) {
	chain, step := selections()
	for _, found := range chain.FindAllStringSubmatch(expression, -1) {
		if found[2] == "" {
			continue
		}
		var keys []string
		for _, key := range step.FindAllStringSubmatch(found[2], -1) {
			keys = append(keys, key[1])
		}
		if found[3] != "" {
			keys = keys[:len(keys)-1]
		}
		if len(keys) > 0 && (found[1] == "request" || found[1] == "variables") {
			keys = keys[1:]
		}
		if len(keys) > 0 && keys[0] != "metadata" {
			names = append(names, keys...)
		}
	}
	return names
}

// Fields returns the names of those that the rule may read, besides the object's metadata.
func (r *Rule) Fields() (names []string) {
	for _, part := range r.stated.Select("context", "preconditions", "celPreconditions", "validate") {
		names = append(names, fieldsBelow(part)...)
	}
	return names
}

func fieldsBelow(part manifest.Field) []string {
	switch part.Key() {
	case "message", "messageExpression", "metadata":
		return nil
	case "expression", "list", "jmesPath":
		return FieldsIn(part.Text())
	}
	var names []string
	isInPattern := slices.ContainsFunc(part.Path, func(step manifest.Step) bool { return step.Key == "pattern" || step.Key == "anyPattern" })
	if _, variable, hasVariable := strings.Cut(part.Text(), "{{"); hasVariable {
		names = FieldsIn(variable)
	}
	for _, child := range slices.Concat(part.Entries(), part.Items()) {
		// A key with an anchor, such as =(tls), lets an object without the field pass.
		if key := child.Key(); isInPattern && key != "" && !strings.HasPrefix(key, "=(") {
			names = append(names, strings.TrimSuffix(key[strings.Index(key, "(")+1:], ")"))
		}
		names = append(names, fieldsBelow(child)...)
	}
	return names
}
