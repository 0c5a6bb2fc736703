package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var relabelConfigs = &rule.Rule{
	ID:      "prometheus/relabel-configs",
	Summary: "A relabel config must be one that the CRD keeps and that Prometheus loads.",
	Reason: "The API server admits a regex that does not compile, a missing targetLabel or modulus, and fields that do not go with the " +
		"action. The operator then skips the entire monitor, with only a log line and an Event. In a Prometheus the same errors stop the " +
		"reconcile or the reload. The rule also reports an action in a case that the CRD does not list, and the spellings source_labels and " +
		"target_label.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/validation/validator.go",
	WayOut:   "Correct the field. Regular expressions are RE2, which has no look-around and no back-references.",
	Phase:    rule.Judge,
	Kinds: slices.Concat(monitorKinds, []schema.GroupKind{
		kindAzureServiceMonitor, kindAzurePodMonitor, kindPrometheus, kindPrometheusAgent, kindThanosRuler,
	}),
	Run: checkRelabelConfigs,
}

func checkRelabelConfigs(pass *rule.Pass) {
	consequence := monitorSkipped
	legacy := legacyPrometheus(pass.Get("spec", "version").Text())
	if kind := pass.Object.Kind().GroupKind(); kind == kindPrometheus || kind == kindPrometheusAgent {
		consequence = ", so the operator stops reconciling this " + kind.Kind
	}
	for _, config := range RelabelConfigsOf(pass.Object) {
		checks.ReportAll(pass, RelabelSpellingViolations(config), rule.Error, "")
		checks.ReportAll(pass, RelabelViolations(config, BlankIsValue), rule.Error, consequence)
		if legacy != nil {
			checks.ReportAll(pass, relabelVersionViolations(config, legacy), rule.Error, consequence)
		}
	}
	for _, config := range WriteRelabelConfigsOf(pass.Object) {
		checks.ReportAll(pass, RelabelSpellingViolations(config), rule.Error, "")
		for _, v := range RelabelViolations(config, BlankIsValue) {
			if key := v.At.Key(); v.At.Value == "" && (key == "replacement" || key == "separator") {
				pass.Report(v.At, rule.Warning("%s; recent operators write even a blank one, and the configuration then does not load", v.Message).
					WayOut("Remove the field."))
			} else {
				pass.Report(v.At, rule.Error("%s, so the configuration that the operator writes does not load", v.Message))
			}
		}
	}
}

// relabelActions are the CRDs' enum, which also takes each in lower case.
var relabelActions = []string{
	"Replace", "Keep", "Drop", "HashMod", "LabelMap", "LabelDrop", "LabelKeep", "Lowercase", "Uppercase", "KeepEqual", "DropEqual",
}

// RelabelConfigsOf returns the relabel configs that Prometheus Operator checks before it uses them.
func RelabelConfigsOf(o *manifest.Object) []manifest.Field {
	spec := o.Get("spec")
	switch o.Kind().Kind {
	case KindServiceMonitor.Kind:
		return spec.Select("endpoints[].relabelings[]", "endpoints[].metricRelabelings[]")
	case KindPodMonitor.Kind:
		return spec.Select("podMetricsEndpoints[].relabelings[]", "podMetricsEndpoints[].metricRelabelings[]")
	case KindProbe.Kind:
		return spec.Select("metricRelabelings[]", "targets.staticConfig.relabelingConfigs[]", "targets.ingress.relabelingConfigs[]")
	case kindScrapeConfig.Kind, kindPodLogs.Kind:
		return spec.Select("relabelings[]", "metricRelabelings[]")
	}
	return spec.Select("scrapeClasses[].relabelings[]", "scrapeClasses[].metricRelabelings[]",
		"alerting.alertmanagers[].relabelings[]", "alerting.alertmanagers[].alertRelabelings[]")
}

// WriteRelabelConfigsOf returns the relabel configs of remoteWrite entries, which the operator copies unchecked.
func WriteRelabelConfigsOf(o *manifest.Object) []manifest.Field {
	return o.Get("spec").Select("remoteWrite[].writeRelabelConfigs[]", "metrics.remoteWrite[].writeRelabelConfigs[]")
}

// relabelAction returns the action in lower case, or "" if it is not a string.
func relabelAction(config manifest.Field) string {
	action := config.Map()["action"]
	if action == nil && config.Map() != nil {
		return "replace"
	}
	text, _ := action.(string)
	return strings.ToLower(text)
}

// RelabelSpellingViolations returns the spellings that Prometheus's own config accepts, but that the CRD refuses or prunes.
func RelabelSpellingViolations(config manifest.Field) checks.Violations {
	var violations checks.Violations
	for _, pair := range [][2]string{{"source_labels", "sourceLabels"}, {"target_label", "targetLabel"}} {
		if config.Map()[pair[0]] != nil {
			violations.Add(config.Get(pair[0]), "the field is spelled %s here; %s is refused, or pruned to leave a different rule", pair[1], pair[0])
		}
	}
	action, isText := config.Map()["action"].(string)
	i := slices.IndexFunc(relabelActions, func(valid string) bool { return strings.EqualFold(valid, action) })
	switch {
	case !isText:
	case action == "":
		violations.Add(config.Get("action"), `an empty action is refused; write "replace" or leave it out`)
	case i < 0:
		violations.Add(config.Get("action"), "action %q is refused; the actions are %s",
			action, strings.ToLower(strings.Join(relabelActions, ", ")))
	case action != relabelActions[i] && action != strings.ToLower(action):
		violations.Add(config.Get("action"), "action %q is refused; write %q or %q", action, strings.ToLower(action), relabelActions[i])
	}
	return violations
}

// BlankFields says what an empty replacement or separator means to the program that reads a config.
type BlankFields bool

const (
	BlankIsValue  BlankFields = true
	BlankIsAbsent BlankFields = false
)

// RelabelViolations returns what every version of Prometheus refuses.
func RelabelViolations(config manifest.Field, blanks BlankFields) checks.Violations {
	var violations checks.Violations
	fields := config.Map()
	action := relabelAction(config)
	forbid := func(keys ...string) {
		for _, key := range keys {
			if !isRelabelDefault(config.Get(key), blanks) {
				violations.Add(config.Get(key), "action %s takes no %s", action, key)
			}
		}
	}
	if pattern, _ := fields["regex"].(string); pattern != "" {
		if cause := cachedRegexProblem(pattern); cause != "" {
			violations.Add(config.Get("regex"), "the regex is not valid RE2 (%s)", cause)
		}
	}
	if writesTargetLabel(action) && config.Get("targetLabel").IsBlankText() && fields["target_label"] == nil {
		violations.Add(config.Get("targetLabel"), "action %s needs a targetLabel", action)
	}
	switch action {
	case "hashmod":
		if isRelabelDefault(config.Get("modulus"), blanks) {
			violations.Add(config.Get("modulus"), "action hashmod needs a modulus above 0")
		}
	case "lowercase", "uppercase":
		forbid("replacement")
	case "keepequal", "dropequal":
		forbid("regex", "modulus", "separator", "replacement")
	case "labeldrop", "labelkeep":
		forbid("sourceLabels", "targetLabel", "modulus", "separator", "replacement")
	case "labelmap":
		if fields["replacement"] == "" && blanks == BlankIsValue {
			violations.Add(config.Get("replacement"), "action labelmap needs a label name as its replacement")
		}
	}
	return violations
}

func writesTargetLabel(action string) bool {
	return slices.Contains([]string{"replace", "hashmod", "lowercase", "uppercase", "keepequal", "dropequal"}, action)
}

func isRelabelDefault(f manifest.Field, blanks BlankFields) bool {
	switch f.Key() {
	case "replacement":
		return f.Value == nil || f.Value == "$1" || (f.Value == "" && blanks == BlankIsAbsent)
	case "separator":
		return f.Value == nil || f.Value == ";" || (f.Value == "" && blanks == BlankIsAbsent)
	case "regex":
		return f.IsBlankText() || f.Value == "(.*)"
	case "modulus":
		return f.Value == nil || f.Value == int64(0)
	}
	return f.IsBlankText() || f.IsBlankList()
}

// legacyPrometheus returns a stated version if it is older than 3, and otherwise nil.
func legacyPrometheus(stated string) *version.Version {
	if major := strings.TrimPrefix(stated, "v"); !strings.HasPrefix(major, "1.") && !strings.HasPrefix(major, "2.") {
		return nil
	}
	parsed, _ := version.ParseGeneric(stated)
	return parsed
}

// relabelVersionViolations returns what Prometheus Operator refuses only for a Prometheus older than 3.
func relabelVersionViolations(config manifest.Field, prometheus *version.Version) checks.Violations {
	violations := LegacyLabelNameViolations(config, "Prometheus "+prometheus.String(), "labelmap")
	action := relabelAction(config)
	since := map[string]uint{"lowercase": 36, "uppercase": 36, "keepequal": 41, "dropequal": 41}[action]
	if since > 0 && prometheus.LessThan(version.MajorMinor(2, since)) {
		violations.Add(config.Get("action"), "action %s needs Prometheus 2.%d, not %s", action, since, prometheus)
	}
	return violations
}

var legacyLabelTemplate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-zA-Z_]|\$\w+|\$\{\w+\})(\w|\$\w+|\$\{\w+\})*$`)
})

// LegacyLabelNameViolations checks that a config writes only label names that Prometheus 2 accepts.
// The actions in templated may build the name from capture groups.
func LegacyLabelNameViolations(config manifest.Field, reader string, templated ...string) checks.Violations {
	action := relabelAction(config)
	name := config.Get("targetLabel")
	if action == "labelmap" {
		name = config.Get("replacement")
	} else if !writesTargetLabel(action) {
		return nil
	}
	isValidTemplate := slices.Contains(templated, action) && legacyLabelTemplate().MatchString(name.Text())
	if name.Text() == "" || isValidTemplate || model.LegacyValidation.IsValidLabelName(name.Text()) {
		return nil
	}
	return checks.Violations{{At: name, Message: fmt.Sprintf("%q is not a valid label name for %s", name.Text(), reader)}}
}

var cachedRegexProblem = cached(regexProblem)

// regexProblem says why Prometheus cannot compile a pattern, or returns "".
func regexProblem(pattern string) string {
	_, err := syntax.Parse("^(?s:"+pattern+")$", syntax.Perl)
	invalid, isInvalid := errors.AsType[*syntax.Error](err)
	switch {
	case !isInvalid:
		return ""
	case strings.Contains(pattern, invalid.Expr):
		return fmt.Sprintf("%s: %.40s", invalid.Code, cmp.Or(invalid.Expr, pattern))
	}
	return string(invalid.Code)
}
