package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// value is an entry of ARGOCD_APP_PARAMETERS. An empty field counts as absent, which is
// what a cleared field of the UI or an empty variable of an ApplicationSet means.
type value struct {
	Name   string            `json:"name"`
	String string            `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// items returns the value as a list. A lone string serves as a list of one.
func (v value) items() []string {
	var items []string
	for _, item := range append([]string{v.String}, v.Array...) {
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (v value) shapes() []shape {
	var shapes []shape
	if v.String != "" {
		shapes = append(shapes, stringShape)
	}
	if len(v.Array) > 0 {
		shapes = append(shapes, arrayShape)
	}
	if len(v.Map) > 0 {
		shapes = append(shapes, mapShape)
	}
	return shapes
}

// setParameters never quotes the variable in an error: Helm values may be secret.
func (r *Request) setParameters(variable string) error {
	if strings.TrimSpace(variable) == "" {
		return nil
	}
	var values []value
	decoder := json.NewDecoder(strings.NewReader(variable))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&values) != nil || decoder.Decode(new(json.RawMessage)) != io.EOF {
		return errors.New(`ARGOCD_APP_PARAMETERS is not a JSON list of {"name": …, "string"|"array"|"map": …} with strings as values`)
	}
	seen := map[string]bool{}
	for _, v := range values {
		p, err := findParameter(v.Name)
		if err != nil {
			return err
		}
		if seen[v.Name] {
			return fmt.Errorf("parameter %s: it is given twice", p.name)
		}
		seen[v.Name] = true
		if err := p.apply(r, v); err != nil {
			return fmt.Errorf("parameter %s: %w", p.name, err)
		}
	}
	return nil
}

func (p parameter) apply(r *Request, v value) error {
	switch shapes := v.shapes(); {
	case len(shapes) == 0:
		return nil
	case len(shapes) > 1:
		return fmt.Errorf("it has both %q and %q; keep %q", shapes[0], shapes[1], p.shape)
	case shapes[0] != p.shape && (shapes[0] != stringShape || p.shape != arrayShape):
		return fmt.Errorf("its value goes under %q, not %q", p.shape, shapes[0])
	}
	return p.set(r, v)
}

// nativeOnly has the way out for fields of Argo CD's own sources that have no parameter of their name.
var nativeOnly = map[string]string{
	"valuesObject": `give the values as text in "values"`,
	"forceString":  `use "stringParameters"`,
	"maxSize":      "only the sidecar's own config sets it",
}

func findParameter(name string) (parameter, error) {
	var names []string
	for _, g := range groups {
		if i := slices.IndexFunc(g.parameters, func(p parameter) bool { return p.name == name }); i >= 0 {
			return g.parameters[i], nil
		}
		for _, p := range g.parameters {
			names = append(names, p.name)
		}
	}
	if wayOut, ok := nativeOnly[name]; ok {
		return parameter{}, fmt.Errorf("unknown parameter %q; %s", name, wayOut)
	}
	return parameter{}, fmt.Errorf("unknown parameter %.60q%s", name, suggest.Hint(name, names))
}
