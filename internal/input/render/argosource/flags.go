package argosource

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// SetPair returns a flag's setter that puts NAME=VALUE into pairs. The value may hold commas.
func SetPair(pairs *map[string]string) func(string) error {
	return func(text string) error {
		name, value, err := cutPair(text)
		if err != nil {
			return err
		}
		if *pairs == nil {
			*pairs = map[string]string{}
		}
		(*pairs)[name] = value
		return nil
	}
}

// AddJsonnetVariable returns a flag's setter that adds NAME=VALUE to variables.
func AddJsonnetVariable(variables *[]jsonnet.Variable, code bool) func(string) error {
	return func(text string) error {
		name, value, err := cutPair(text)
		if err == nil {
			*variables = append(*variables, jsonnet.Variable{Name: name, Value: value, Code: code})
		}
		return err
	}
}

func cutPair(text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if name == "" || !found {
		return "", "", errors.New("it is not NAME=VALUE")
	}
	return name, value, nil
}

// Set sets a build variable from NAME=VALUE.
func (v *Variables) Set(text string) error {
	name, _, _ := strings.Cut(text, "=")
	if !slices.Contains(VariableNames(), name) {
		return fmt.Errorf("Argo CD has no such build variable%s", suggest.Hint(name, VariableNames())) //nolint:staticcheck // A name starts it.
	}
	return SetPair((*map[string]string)(v))(text)
}
