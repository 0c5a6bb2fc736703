package appset

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/valyala/fasttemplate"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// templates fills strings as Go templates if the ApplicationSet sets goTemplate, and otherwise by plain {{name}} substitution.
type templates struct {
	isGo bool
	// missingKey is the text/template option.
	missingKey string
	budget     *budget
	parsed     map[string]*template.Template
}

const missingKeyIsError = "missingkey=error"

func newTemplates(spec manifest.Field, budget *budget) (*templates, error) {
	t := &templates{isGo: spec.Get("goTemplate").IsTrue(), missingKey: "missingkey=default", budget: budget}
	t.parsed = map[string]*template.Template{}
	if !t.isGo {
		return t, nil
	}
	valid := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", missingKeyIsError}
	for _, option := range spec.Get("goTemplateOptions").Items() {
		t.missingKey = option.Text()
		if !slices.Contains(valid, t.missingKey) {
			return nil, errorAt(option.Path, "%q is not one of %s; %w", option.Text(), strings.Join(valid, ", "), ErrControllerPanic)
		}
	}
	return t, nil
}

// fillTree returns a filled copy of a value, without its null entries. It fills strings with fillText, and map keys from set.
func (t *templates) fillTree(field manifest.Field, fillText func(manifest.Field) (string, error), set parameters) (any, error) {
	switch field.Value.(type) {
	case string:
		text, err := fillText(field)
		if err != nil {
			return nil, &Error{field.Path, err}
		}
		return text, nil
	case []any:
		items := make([]any, field.Len())
		for i, item := range field.Items() {
			var err error
			if items[i], err = t.fillTree(item, fillText, set); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := make(map[string]any, field.Len())
		for _, entry := range field.Entries() {
			if !entry.IsSet() {
				continue
			}
			key, err := t.fill(entry.Key(), set)
			if err != nil {
				return nil, &Error{entry.Path, err}
			}
			if fields[key], err = t.fillTree(entry, fillText, set); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return field.Value, nil
}

func (t *templates) fill(text string, set parameters) (string, error) {
	return t.fillWith(t.missingKey, text, set)
}

// fillIfSet leaves a Go template as it is if it needs a parameter that set lacks.
func (t *templates) fillIfSet(text string, set parameters) (string, error) {
	filled, err := t.fillWith(missingKeyIsError, text, set)
	// text/template has no types for these errors.
	if err != nil && (strings.Contains(err.Error(), "map has no entry for key") || strings.Contains(err.Error(), "can't evaluate field")) {
		return text, nil
	}
	return filled, err
}

func (t *templates) fillWith(missingKey, text string, set parameters) (string, error) {
	if err := t.budget.spend(itemCost + len(text)); err != nil || !strings.Contains(text, "{{") {
		return text, err
	}
	out := &output{budget: t.budget}
	var err error
	if t.isGo {
		err = t.execute(out, missingKey, text, set)
	} else {
		err = substitute(out, text, set)
	}
	switch {
	case errors.Is(err, errTooMuchWork):
		return "", errTooMuchWork
	case errors.Is(err, errValueTooLarge):
		return "", errValueTooLarge
	case err != nil:
		return "", &templateError{err}
	}
	return out.text.String(), nil
}

func (t *templates) execute(out io.Writer, missingKey, text string, set parameters) error {
	parsed := t.parsed[text]
	if parsed == nil {
		var err error
		if parsed, err = parseMetered(text, t.budget); err != nil {
			return err
		}
		t.parsed[text] = parsed
	}
	return t.budget.run(func() error { return parsed.Option(missingKey).Execute(out, set) })
}

var tagOnOneLine = regexp.MustCompile(`\{\{.*\}\}`)

// substitute fills {{name}} from string parameters, and leaves every other tag as it is.
func substitute(out io.Writer, text string, set parameters) error {
	if !tagOnOneLine.MatchString(text) {
		_, err := io.WriteString(out, text)
		return err
	}
	parsed, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		// The library's message quotes all of the text, which may hold secrets.
		return errors.New("a {{ is never closed")
	}
	_, err = parsed.ExecuteFunc(out, func(w io.Writer, tag string) (int, error) {
		name := strings.TrimSpace(tag)
		if value, isText := set[name].(string); isText && name != "" {
			return io.WriteString(w, value)
		}
		return io.WriteString(w, "{{"+tag+"}}")
	})
	return err
}

// output is a filled template, within the limits.
type output struct {
	text   strings.Builder
	budget *budget
}

func (o *output) Write(data []byte) (int, error) {
	if o.text.Len()+len(data) > maxValueSize {
		return 0, errValueTooLarge
	}
	if err := o.budget.spend(len(data)); err != nil {
		return 0, err
	}
	return o.text.Write(data)
}

// templateError rewords text/template's message, whose name and line are of one string and not of a file.
type templateError struct{ err error }

var templatePosition = regexp.MustCompile(`^template: ` + rootTemplate + `:(\d+)(?::\d+)?: (?:executing "[^"]*" )?`)

func (e *templateError) Unwrap() error { return e.err }

func (e *templateError) Error() string {
	message := templatePosition.ReplaceAllString(e.err.Error(), "line $1 of the template: ")
	return redact.Shorten(strings.ReplaceAll(message, " | "+meterValue, ""), 1000)
}
