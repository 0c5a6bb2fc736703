package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// These types are the part of SARIF 2.1.0 that is written. The usual library links a JSON Schema
// validator whose package initialization would slow down every start of the program.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool `json:"executionSuccessful"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// RuleText describes a rule.
type RuleText struct{ Summary, Reason, WayOut string }

// SARIF prints every finding as SARIF 2.1.0. rules describes the rules by their IDs.
func SARIF(w io.Writer, r Report, rules map[string]RuleText) error {
	run := sarifRun{Invocations: []sarifInvocation{{true}}, ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	for _, outcome := range r.Apps {
		for _, failure := range outcome.Failures {
			run.Invocations[0].ExecutionSuccessful = run.Invocations[0].ExecutionSuccessful && failure.OfInput
		}
	}
	driver := sarifDriver{Name: "preadmit", Version: r.Version, Rules: []sarifRule{}}
	indexes := map[string]int{}
	for f := range r.findings() {
		if _, listed := indexes[f.Rule]; !listed {
			indexes[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, ruleAsSARIF(f.Rule, rules[f.Rule]))
		}
		level, message := string(f.Severity), f.cause()
		if f.Severity == finding.Info {
			level = "note"
		}
		if f.WayOut != "" {
			message += "\n" + f.advice()
		}
		locations := []sarifLocation{locationAsSARIF(f.Position)}
		run.Results = append(run.Results, sarifResult{f.Rule, indexes[f.Rule], level, textAsSARIF(message), locations})
	}
	run.Tool.Driver = driver
	return writeJSON(w, sarifLog{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func ruleAsSARIF(id string, rule RuleText) sarifRule {
	if id == failureRule {
		rule = RuleText{
			Summary: "A file or an app could not be read or rendered.",
			Reason:  "None of its objects was checked.",
			WayOut:  "Mend what the message names, or skip it with --exclude or --skip-app.",
		}
	}
	return sarifRule{id, textAsSARIF(rule.Summary), textAsSARIF(rule.Reason), textAsSARIF(rule.WayOut)}
}

// textAsSARIF keeps a viewer from reading {0} as a placeholder and [a](b) as a link.
func textAsSARIF(text string) sarifText {
	return sarifText{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text)}
}

func locationAsSARIF(position finding.Position) sarifLocation {
	uri := url.URL{Path: filepath.ToSlash(position.File)}
	switch {
	case cmp.Or(position.File, finding.Stdin) == finding.Stdin:
		uri.Path = "stdin"
	case filepath.IsAbs(position.File):
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	var location sarifLocation
	location.PhysicalLocation.ArtifactLocation.URI = uri.String()
	location.PhysicalLocation.Region.StartLine = max(position.Line, 1)
	location.PhysicalLocation.Region.StartColumn = position.Column
	return location
}
