package argosync

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"github.com/itchyny/gojq"

	"github.com/preadmit/preadmit/internal/deploy"
)

// A pull request is untrusted, so only expressions that walk and test the object are run, and only for so many steps.
// None of these words and signs builds a value, which could double in size with each step.
var isPlainQuery = sync.OnceValue(func() func(string) bool {
	const (
		text   = `"(?:[^"\\]|\\[^(])*"`
		step   = `(?:\.(?:[A-Za-z_]\w*|` + text + `)?\??(?:\[\s*(?:\d*|` + text + `)\s*\]\??)*)`
		word   = `\b(?:select|and|or|not|has|test|startswith|endswith|contains|length|true|false|null|\d+)\b`
		symbol = `[=!]=|[|,()?\s]`
	)
	return regexp.MustCompile(`^(?:` + step + `|` + text + `|` + word + `|` + symbol + `)+$`).MatchString
})

const mostSteps = 1_000_000

// CheckQuery returns the error that Argo CD gets from one of the jqPathExpressions.
func CheckQuery(expression string) error {
	_, err := compile("del(" + expression + ")")
	return err
}

func compile(program string) (*gojq.Code, error) {
	query, err := gojq.Parse(program)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// querySelector returns nil for an expression that is not evaluated.
func (d *Deployer) querySelector(expression string) deploy.Selector {
	selector, _ := d.queries.Get(expression, func() (deploy.Selector, error) {
		if !isPlainQuery()(expression) {
			return nil, nil
		}
		code, err := compile("path(" + expression + ")")
		if err != nil {
			return nil, err
		}
		return func(object func() map[string]any) []deploy.Pointer { return pathsIn(object(), code) }, nil
	})
	return selector
}

// pathsIn returns none if the expression fails on the object, which Argo CD then leaves as it is.
func pathsIn(object map[string]any, code *gojq.Code) (pointers []deploy.Pointer) {
	var input any
	if text, err := json.Marshal(object); err != nil || json.Unmarshal(text, &input) != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	results := code.RunWithContext(&stepLimit{ctx, cancel, mostSteps}, input)
	for result, hasNext := results.Next(); hasNext; result, hasNext = results.Next() {
		steps, isPath := result.([]any)
		if !isPath {
			return nil
		}
		pointer := make(deploy.Pointer, len(steps))
		for i, step := range steps {
			pointer[i] = fmt.Sprint(step)
		}
		pointers = append(pointers, pointer)
	}
	return pointers
}

// stepLimit ends a query by a count and not by the clock, so that every run has the same result. gojq asks before each step.
type stepLimit struct {
	context.Context
	cancel func()
	left   int
}

func (s *stepLimit) Done() <-chan struct{} {
	if s.left--; s.left < 0 {
		s.cancel()
	}
	return s.Context.Done()
}
