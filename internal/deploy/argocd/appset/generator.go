package appset

import (
	"context"
	"maps"

	"github.com/preadmit/preadmit/internal/manifest"
)

// generatorKinds is in the order in which Argo CD runs those that share an entry.
var generatorKinds = []string{
	"list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin",
}

// skipError passes a generator that cannot be expanded up through those that hold it.
type skipError struct{ Skipped }

func (e *skipError) Error() string { return e.Reason }

// generatorsOf returns the generators that an entry of a generators list names.
func generatorsOf(entry manifest.Field) []manifest.Field {
	var generators []manifest.Field
	for _, kind := range generatorKinds {
		if generator := entry.Get(kind); generator.IsSet() {
			generators = append(generators, generator)
		}
	}
	return generators
}

// generateSelected runs a generator that lies within depth others, then its post selector.
func (e *expander) generateSelected(ctx context.Context, generator, selector manifest.Field, depth int) ([]parameters, error) {
	requirements, err := postSelector(selector)
	if err != nil {
		return nil, err
	}
	sets, err := e.generate(ctx, generator, depth)
	if err != nil {
		return nil, err
	}
	var selected []parameters
	for _, set := range sets {
		if err := e.budget.spendOn(set); err != nil {
			return nil, &Error{generator.Path, err}
		}
		if len(requirements) > 0 {
			flat, err := e.budget.flatten(set)
			if err != nil {
				return nil, &Error{generator.Path, err}
			}
			if !requirements.match(flat) {
				continue
			}
		}
		selected = append(selected, set)
	}
	return selected, nil
}

func (e *expander) generate(ctx context.Context, generator manifest.Field, depth int) ([]parameters, error) {
	if generator.Map() == nil {
		return nil, errorAt(generator.Path, "a generator must be a map")
	}
	if err := e.budget.spend(generatorCost); err != nil {
		return nil, &Error{generator.Path, err}
	}
	switch generator.Key() {
	case "list":
		return e.list(generator)
	case "clusters":
		return e.clusters(generator)
	case "git":
		return e.git(ctx, generator)
	case "matrix":
		return e.matrix(ctx, generator, depth)
	case "merge":
		return e.merge(ctx, generator, depth)
	}
	return e.configured(generator)
}

func (e *expander) list(generator manifest.Field) ([]parameters, error) {
	var sets []parameters
	for _, element := range generator.Get("elements").Items() {
		set, err := e.listElement(element)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	// Argo CD neither flattens nor checks these, even without goTemplate.
	var more []parameters
	text := generator.Get("elementsYaml")
	if err := e.budget.unmarshalYAML(text.Text(), &more); err != nil {
		return nil, errorAt(text.Path, "reading a list of maps: %w", err)
	}
	return append(sets, more...), nil
}

func (e *expander) listElement(element manifest.Field) (parameters, error) {
	if element.IsSet() && element.Map() == nil {
		return nil, errorAt(element.Path, "an element must be a map")
	}
	if e.templates.isGo {
		return copyWithFloats(element.Map()), nil
	}
	set := parameters{}
	for _, entry := range element.Entries() {
		prefix := ""
		fields := []manifest.Field{entry}
		if entry.Key() == "values" {
			if entry.Map() == nil {
				return nil, errorAt(entry.Path, "values must be a map")
			}
			prefix = "values."
			fields = entry.Entries()
		}
		for _, field := range fields {
			if _, isText := field.Value.(string); !isText {
				return nil, errorAt(field.Path, "without goTemplate, Argo CD accepts only a string here")
			}
			set[prefix+field.Key()] = field.Value
		}
	}
	return set, nil
}

// configured runs a generator whose live service the Environment stands in for.
func (e *expander) configured(generator manifest.Field) ([]parameters, error) {
	kind := generator.Key()
	var given []parameters
	isGiven := false
	if e.Parameters != nil {
		given, isGiven = e.Parameters(kind)
	}
	if !isGiven {
		reason := "the " + kind + " generator needs a live service, and no parameters are configured for it"
		return nil, &skipError{Skipped{generator.Path, reason}}
	}
	sets := make([]parameters, len(given))
	for i := range given {
		set, err := e.flattenUnlessGo(generator, copyWithFloats(given[i]))
		if err != nil {
			return nil, err
		}
		if kind == "plugin" {
			input := copyWithFloats(generator.Get("input", "parameters").Map())
			set["generator"] = parameters{"input": parameters{"parameters": input}}
		}
		if kind == "clusterDecisionResource" {
			// Only this generator's values are not templates.
			e.setValues(set, generator.Get("values").TextMap())
		} else if err := e.addValues(set, generator); err != nil {
			return nil, err
		}
		sets[i] = set
	}
	return sets, nil
}

// flattenUnlessGo flattens nested parameters unless the set uses Go templates.
func (e *expander) flattenUnlessGo(generator manifest.Field, nested parameters) (parameters, error) {
	set := parameters{}
	if e.templates.isGo {
		maps.Copy(set, nested)
		return set, nil
	}
	flat, err := e.budget.flatten(nested)
	if err != nil {
		return nil, &Error{generator.Path, err}
	}
	for key, text := range flat {
		set[key] = text
	}
	return set, nil
}

// addValues fills a generator's values from set and adds them to it. No value sees another.
func (e *expander) addValues(set parameters, generator manifest.Field) error {
	values := map[string]string{}
	for _, entry := range generator.Get("values").Entries() {
		if _, isText := entry.Value.(string); !isText && entry.IsSet() {
			return errorAt(entry.Path, "a generator's value must be a string")
		}
		text, err := e.templates.fill(entry.Text(), set)
		if err != nil {
			return &Error{entry.Path, err}
		}
		values[entry.Key()] = text
	}
	e.setValues(set, values)
	return nil
}

func (e *expander) setValues(set parameters, values map[string]string) {
	if !e.templates.isGo {
		for key, text := range values {
			set["values."+key] = text
		}
	} else if len(values) > 0 {
		set["values"] = values
	}
}
