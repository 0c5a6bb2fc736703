package appset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// maxCombinations bounds a matrix before its selector, which may drop most of it.
const maxCombinations = 100_000

// ErrControllerPanic marks input that crashes the real controller.
var ErrControllerPanic = errors.New("this makes Argo CD's ApplicationSet controller panic, " +
	"so it creates no Applications and reports nothing")

func (e *expander) matrix(ctx context.Context, generator manifest.Field, depth int) ([]parameters, error) {
	list := generator.Get("generators")
	entries := list.Items()
	if len(entries) != 2 {
		return nil, errorAt(list.Path, "a matrix needs exactly two generators, not %d", len(entries))
	}
	firsts, err := e.child(ctx, entries[0], nil, depth)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, first := range firsts {
		seconds, err := e.child(ctx, entries[1], first, depth)
		if err != nil {
			return nil, err
		}
		if limit := max(maxCombinations, e.MaxApps); len(sets)+len(seconds) > limit {
			return nil, errorAt(generator.Path, "the matrix has more than %d combinations: %w", limit, ErrLimit)
		}
		for _, second := range seconds {
			set, err := e.combine(first, second)
			if err != nil {
				return nil, &Error{generator.Path, err}
			}
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// combine makes one cell of a matrix.
func (e *expander) combine(first, second parameters) (parameters, error) {
	if err := e.budget.spendOn(first); err != nil {
		return nil, err
	}
	set := parameters{}
	if e.templates.isGo {
		if err := mergeDeeply(set, second); err != nil {
			return nil, err
		}
		return set, mergeDeeply(set, first)
	}
	for key, value := range first {
		set[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(second)) {
		text := fmt.Sprint(second[key])
		if earlier, isTaken := set[key]; isTaken && earlier != text {
			return nil, fmt.Errorf("both generators give the parameter %q, with different values", key)
		}
		set[key] = text
	}
	return set, nil
}

func (e *expander) merge(ctx context.Context, generator manifest.Field, depth int) ([]parameters, error) {
	list := generator.Get("generators")
	mergeKeys := generator.Get("mergeKeys")
	if list.Len() < 2 {
		return nil, errorAt(list.Path, "a merge needs at least two generators")
	}
	if len(mergeKeys.Texts()) == 0 {
		return nil, errorAt(mergeKeys.Path, "a merge needs at least one key")
	}
	var merged []parameters
	bases := map[string]parameters{}
	for i, entry := range list.Items() {
		sets, err := e.child(ctx, entry, nil, depth)
		if err != nil {
			return nil, err
		}
		identities, err := identify(sets, mergeKeys.Texts())
		if err != nil {
			return nil, &Error{entry.Path, err}
		}
		for j, set := range sets {
			base, hasBase := bases[identities[j]]
			switch {
			case i == 0:
				base = parameters{}
				maps.Copy(base, set)
				merged = append(merged, base)
				bases[identities[j]] = base
			case hasBase && e.templates.isGo:
				if err := mergeDeeply(base, set); err != nil {
					return nil, &Error{entry.Path, err}
				}
			case hasBase:
				maps.Copy(base, set)
			}
		}
	}
	return merged, nil
}

// identify gives the values of each set's merge keys. A dotted key does not reach into a map.
func identify(sets []parameters, mergeKeys []string) ([]string, error) {
	identities := make([]string, len(sets))
	seen := map[string]bool{}
	for i, set := range sets {
		values := parameters{}
		for _, key := range mergeKeys {
			values[key] = set[key]
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		identities[i] = string(encoded)
		if seen[identities[i]] {
			return nil, fmt.Errorf("two sets of parameters have the same mergeKeys: %s", redact.URLs(identities[i]))
		}
		seen[identities[i]] = true
	}
	return identities, nil
}

// mergeDeeply uses the controller's library, so it also panics on the same mixes of types.
func mergeDeeply(base, override parameters) (err error) {
	defer func() {
		if recover() != nil {
			const cause = "a map from a list or file is merged into a generator's values or a cluster's labels or annotations"
			err = fmt.Errorf("%s; %w", cause, ErrControllerPanic)
		}
	}()
	return mergo.Merge(&base, override, mergo.WithOverride)
}

// child runs an entry of a matrix or merge, after filling it from the parameters of the one before.
func (e *expander) child(ctx context.Context, entry manifest.Field, from parameters, depth int) ([]parameters, error) {
	generators := generatorsOf(entry)
	if len(generators) != 1 {
		return nil, errorAt(entry.Path, "an entry of a matrix or merge must name one generator, not %d", len(generators))
	}
	generator := generators[0]
	if isCombination(generator) && depth > 0 {
		return nil, errorAt(generator.Path, "Argo CD nests matrix and merge generators only one level deep")
	}
	if len(from) > 0 {
		var err error
		if generator.Value, err = e.fillGenerator(generator, from); err != nil {
			return nil, err
		}
	}
	// Argo CD reads the entry's own selector before it fills anything.
	return e.generateSelected(ctx, generator, entry.Get("selector"), depth+1)
}

func isCombination(generator manifest.Field) bool {
	return generator.Key() == "matrix" || generator.Key() == "merge"
}

// fillGenerator fills every string, but leaves the values that need the generator's own parameters.
func (e *expander) fillGenerator(generator manifest.Field, from parameters) (any, error) {
	return e.templates.fillTree(generator, func(field manifest.Field) (string, error) {
		if isGeneratorValue(field.Path[len(generator.Path)-1:]) {
			return e.templates.fillIfSet(field.Text(), from)
		}
		return e.templates.fill(field.Text(), from)
	}, from)
}

// isGeneratorValue reports whether a path is KIND.values.KEY, directly or within a matrix or merge.
func isGeneratorValue(path manifest.Path) bool {
	if len(path) > 3 && (path.Under("matrix", "generators") || path.Under("merge", "generators")) {
		path = path[3:]
	}
	return len(path) == 3 && path[1].Key == "values"
}
