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
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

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

// RelabelSpellingViolations returns what the CRD refuses or prunes, though Prometheus's own files would take it.
func RelabelSpellingViolations(config manifest.Field) []rule.Violation {
	var violations []rule.Violation
	for _, pair := range [][2]string{{"source_labels", "sourceLabels"}, {"target_label", "targetLabel"}} {
		if config.Map()[pair[0]] != nil {
			violations = append(violations, rule.Violation{At: config.Get(pair[0]), Message: fmt.Sprintf("the field is spelled %s here; %s is refused, or pruned to leave a different rule", pair[1], pair[0])})
		}
	}
	action, isText := config.Map()["action"].(string)
	known := slices.IndexFunc(relabelActions, func(valid string) bool { return strings.EqualFold(valid, action) })
	switch {
	case !isText:
	case action == "":
		violations = append(violations, rule.Violation{At: config.Get("action"), Message: `an empty action is refused; write "replace" or leave it out`})
	case known < 0:
		violations = append(violations, rule.Violation{At: config.Get("action"), Message: fmt.Sprintf("action %q is refused; the actions are %s", action, strings.ToLower(strings.Join(relabelActions, ", ")))})
	case action != relabelActions[known] && action != strings.ToLower(action):
		violations = append(violations, rule.Violation{At: config.Get("action"), Message: fmt.Sprintf("action %q is refused; write %q or %q", action, strings.ToLower(action), relabelActions[known])})
	}
	return violations
}

// BlankFields says what an empty replacement or separator means to the program that reads a config.
type BlankFields bool

const (
	BlankIsStated BlankFields = true
	BlankIsAbsent BlankFields = false
)

// RelabelViolations returns what no version of Prometheus takes.
func RelabelViolations(config manifest.Field, blanks BlankFields) []rule.Violation {
	var violations []rule.Violation
	fields, action := config.Map(), relabelAction(config)
	add := func(key, format string, args ...any) {
		violations = append(violations, rule.Violation{At: config.Get(key), Message: fmt.Sprintf(format, args...)})
	}
	forbid := func(keys ...string) {
		for _, key := range keys {
			if !isRelabelDefault(config.Get(key), blanks) {
				add(key, "action %s takes no %s", action, key)
			}
		}
	}
	if pattern, _ := fields["regex"].(string); pattern != "" {
		if cause := regexFaults.of(pattern); cause != "" {
			add("regex", "the regex is not valid RE2 (%s)", cause)
		}
	}
	if writesTargetLabel(action) && config.Get("targetLabel").IsBlankText() && fields["target_label"] == nil {
		add("targetLabel", "action %s needs a targetLabel", action)
	}
	switch action {
	case "hashmod":
		if isRelabelDefault(config.Get("modulus"), blanks) {
			add("modulus", "action hashmod needs a modulus above 0")
		}
	case "lowercase", "uppercase":
		forbid("replacement")
	case "keepequal", "dropequal":
		forbid("regex", "modulus", "separator", "replacement")
	case "labeldrop", "labelkeep":
		forbid("sourceLabels", "targetLabel", "modulus", "separator", "replacement")
	case "labelmap":
		if fields["replacement"] == "" && blanks == BlankIsStated {
			add("replacement", "action labelmap needs a label name as its replacement")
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
func relabelVersionViolations(config manifest.Field, prometheus *version.Version) []rule.Violation {
	violations := LegacyLabelNameViolations(config, "Prometheus "+prometheus.String(), "labelmap")
	action := relabelAction(config)
	since := map[string]uint{"lowercase": 36, "uppercase": 36, "keepequal": 41, "dropequal": 41}[action]
	if since > 0 && prometheus.LessThan(version.MajorMinor(2, since)) {
		violations = append(violations, rule.Violation{At: config.Get("action"), Message: fmt.Sprintf("action %s needs Prometheus 2.%d, not %s", action, since, prometheus)})
	}
	return violations
}

var legacyLabelTemplate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-zA-Z_]|\$\w+|\$\{\w+\})(\w|\$\w+|\$\{\w+\})*$`)
})

// LegacyLabelNameViolations holds the label that a config writes to the names from before Prometheus 3.
// The templated actions may build it from capture groups.
func LegacyLabelNameViolations(config manifest.Field, reader string, templated ...string) []rule.Violation {
	action, name := relabelAction(config), config.Get("targetLabel")
	if action == "labelmap" {
		name = config.Get("replacement")
	} else if !writesTargetLabel(action) {
		return nil
	}
	if name.Text() == "" || model.LegacyValidation.IsValidLabelName(name.Text()) ||
		(slices.Contains(templated, action) && legacyLabelTemplate().MatchString(name.Text())) {
		return nil
	}
	return []rule.Violation{{At: name, Message: fmt.Sprintf("%q is not a valid label name for %s", name.Text(), reader)}}
}

var regexFaults = &verdicts{judge: regexFault}

// regexFault says why Prometheus cannot compile a pattern, or returns "".
func regexFault(pattern string) string {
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
