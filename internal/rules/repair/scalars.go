package repair

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/schema"
)

var quoteScalars = &rule.Rule{
	ID:      "repair/quote",
	Summary: "Quote a number or boolean where a string is required, in the author's own text.",
	Reason: "YAML reads 8080, 1.10 and yes as numbers and booleans, and the API server refuses those as an env value, " +
		"label, annotation, ConfigMap value or a custom resource's quantity. The string keeps the spelling, so 1.10 stays \"1.10\". " +
		"After Helm or kustomize, or on standard input, 668 may have been 01234, so there the server's refusal stands.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/util/yaml/decoder.go",
	WayOut:      "Quote the value in the source; in a chart, pipe it through quote.",
	Phase:       rule.Repair,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		for _, site := range pass.FindMisfits(needsQuotes) {
			pass.Set(site.Field, pass.Object.Typed(site.Path), rule.Edit{
				Finding: rule.Warning("quoted the value, since a string is required here"),
				Needs:   rule.NeedsAuthorsText,
				Flaw:    rule.Flaw{Cause: "a string is required here", Effect: rule.HasError},
			})
		}
	},
}

func needsQuotes(s *schema.Site) bool {
	switch s.Value.(type) {
	case int64:
		return s.Is(schema.Text)
	case float64, bool:
		// A built-in port or percentage is no better as "1.5" or "true".
		return s.Is(schema.Text) || (s.Is(schema.IntOrText) && s.Shape.Custom)
	}
	return false
}

var unquoteScalars = &rule.Rule{
	ID:      "repair/unquote",
	Summary: "Unquote a number or boolean where only the bare form is taken.",
	Reason: "The API server refuses replicas: \"3\" and readOnly: \"true\". It reads targetPort: \"8080\" as the name of a port, " +
		"and refuses a name without a letter.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/util/intstr/intstr.go",
	WayOut:      "Remove the quotes in the source.",
	Phase:       rule.Repair,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		for _, site := range pass.FindMisfits(func(s *schema.Site) bool { return bareForm(s) != nil }) {
			pass.Set(site.Field, bareForm(&site), rule.Edit{
				Finding: rule.Warning("unquoted the value, since a string is refused here"),
				Flaw:    rule.Flaw{Cause: "a string is refused here", Effect: rule.HasError},
			})
		}
	},
}

// bareForm returns nil unless the text can mean just one value: "0644" may be octal or decimal, and so may a file mode of "400".
func bareForm(s *schema.Site) any {
	text, isText := s.Value.(string)
	if !isText || s.Shape == nil || s.Key() == "defaultMode" || (s.Key() == "mode" && s.Is(schema.Integer)) {
		return nil
	}
	switch wanted := s.Shape.Type; {
	case wanted == schema.Boolean && (text == "true" || text == "True" || text == "TRUE"):
		return true
	case wanted == schema.Boolean && (text == "false" || text == "False" || text == "FALSE"):
		return false
	case wanted == schema.Integer || wanted == schema.Number || (wanted == schema.IntOrText && !s.Shape.Custom):
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			return n
		}
		if wanted == schema.Number {
			return decimalFraction(text)
		}
	}
	return nil
}

func decimalFraction(text string) any {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !json.Valid([]byte(text)) || math.Abs(f) > 1<<53:
		return nil
	case f == math.Trunc(f):
		return int64(f)
	}
	return f
}
