package prometheus

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var alertTemplates = &rule.Rule{
	ID:      "prometheus/alert-templates",
	Summary: "Warns of a template in an alert's labels or annotations that Prometheus cannot parse or fill in.",
	Reason: "A template that does not parse, or calls a function that only Helm has, such as default, stops every rule of the object. One " +
		"that reads a field that alerts lack, such as .Values, loads, and the alert then carries an error in place of its text.",
	Upstream: rulesUpstream,
	Link:     rulesSource + "template/template.go",
	WayOut:   "Correct the template. It has $labels, $externalLabels, $externalURL and $value, and Prometheus's own functions.",
	// Store saves memory, as for prometheus/promql.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{kindPrometheusRule},
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("spec").Select("groups[].rules[]") {
			if alert, _ := entry.Map()["alert"].(string); alert != "" {
				checkTemplates(pass, entry, "labels")
				checkTemplates(pass, entry, "annotations")
			}
		}
	},
}

func checkTemplates(pass *rule.Pass, alert manifest.Field, key string) {
	values, _ := alert.Map()[key].(map[string]any)
	var broken []string
	for name, value := range values {
		if text, _ := value.(string); strings.Contains(text, "{{") && cachedTemplateProblem(text) != "" {
			broken = append(broken, name)
		}
	}
	slices.Sort(broken)
	for _, name := range broken {
		at := alert.Get(key, name)
		pass.Report(at, rule.Warning("%s", cachedTemplateProblem(at.Text())))
	}
}

var (
	alertFields    = []string{"Labels", "ExternalLabels", "ExternalURL", "Value"}
	alertFunctions = strings.Fields(`args externalURL first graphLink humanize humanize1024 humanizeDuration humanizePercentage
		humanizeTimestamp label match now parseDuration pathPrefix query reReplaceAll safeHtml sortByLabel stripDomain stripPort
		strvalue tableLink title toDuration toLower toTime toUpper urlQueryEscape value`)
	cachedTemplateProblem = cached(templateProblem)
)

func templateProblem(text string) string {
	const variables = "{{$labels := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}{{$value := 0}}"
	template, err := checks.ParseTemplate(variables + text)
	if err != nil {
		if checks.TemplateHasPlaceholder(text) {
			return ""
		}
		return fmt.Sprintf("the template does not parse (%.160s)"+rulesSkipped, err)
	}
	for _, function := range template.Functions {
		if !slices.Contains(alertFunctions, function) {
			return fmt.Sprintf("Prometheus's templates have no function %q"+rulesSkipped+"%s", function, suggest.Hint(function, alertFunctions))
		}
	}
	for _, field := range template.Fields {
		if !slices.Contains(alertFields, field) {
			return fmt.Sprintf("an alert has no field .%s, so this text becomes an error message", field)
		}
	}
	return ""
}
