package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report/objectdiff"
)

// jsonVersion changes when a field of docs/report.schema.json is removed or changes its meaning.
const jsonVersion = 1

type jsonReport struct {
	Version         int               `json:"version"`
	PreadmitVersion string            `json:"preadmitVersion"`
	Summary         Summary           `json:"summary"`
	Apps            []jsonApp         `json:"apps"`
	Skipped         []jsonSkip        `json:"skipped"`
	Stale           []jsonStale       `json:"stale,omitempty"`
	Base            string            `json:"base,omitempty"`
	Environments    []jsonEnvironment `json:"environments,omitempty"`
	Notices         []string          `json:"notices,omitempty"`
}

type jsonApp struct {
	Path        string        `json:"path"`
	Kind        string        `json:"kind"`
	ValueFile   string        `json:"valueFile,omitempty"`
	Failures    []jsonFailure `json:"failures"`
	Findings    []jsonFinding `json:"findings"`
	Objects     []jsonObject  `json:"objects"`
	Known       []jsonFinding `json:"known,omitempty"`
	Notes       []jsonNote    `json:"notes,omitempty"`
	Name        string        `json:"name,omitempty"`
	Environment string        `json:"environment,omitempty"`
	Cluster     string        `json:"cluster,omitempty"`
	Fate        Fate          `json:"fate,omitempty"`
	Sync        *Forecast     `json:"sync,omitempty"`
	Changes     []jsonChange  `json:"changes,omitempty"`
}

type jsonNote struct {
	File    string `json:"file"`
	Message string `json:"message"`
}

type jsonStale struct {
	jsonPosition
	Entry string `json:"entry"`
}

type jsonChange struct {
	Action Action  `json:"action"`
	Object jsonRef `json:"object"`
	Note   string  `json:"note,omitempty"`
	Diff   string  `json:"diff"`
	// The rest is what the summary for a reviewer is made of.
	Images   []jsonImage `json:"images,omitempty"`
	Restarts bool        `json:"restarts,omitempty"`
	Replaces string      `json:"replaces,omitempty"`
}

type jsonImage struct {
	Old string `json:"old,omitempty"`
	New string `json:"new"`
}

func changeAsJSON(c Change) jsonChange {
	d := diffed{Change: c, Diff: objectdiff.Of(c.Before, c.After, nil)}
	entry := jsonChange{Action: c.Action, Object: jsonRef(c.Ref), Note: c.Note, Diff: strings.Join(c.diff(), ""), Restarts: d.restarts()}
	for _, image := range d.Images {
		entry.Images = append(entry.Images, jsonImage(image))
	}
	if c.Replaces != nil {
		entry.Replaces = c.Replaces.Name
	}
	return entry
}

type jsonEnvironment struct {
	Name  string   `json:"name"`
	Roots []string `json:"roots"`
	Coverage
	NotJudged []jsonGap `json:"notJudged"`
}

type jsonGap struct {
	Name   string `json:"name"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

type jsonSkip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type jsonPosition struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Template string `json:"template,omitempty"`
}

type jsonRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

type jsonFailure struct {
	Cause string `json:"cause"`
	jsonPosition
	Message string `json:"message"`
}

type jsonFinding struct {
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	jsonPosition
	Object  jsonRef        `json:"object"`
	Field   string         `json:"field,omitempty"`
	Change  finding.Change `json:"change,omitempty"`
	Old     any            `json:"old,omitempty"`
	New     any            `json:"new,omitempty"`
	Message string         `json:"message"`
	WayOut  string         `json:"wayOut"`
	KnownIn KnownIn        `json:"knownIn,omitempty"`
}

type jsonObject struct {
	jsonRef
	Invalid bool `json:"invalid"`
	Changed bool `json:"changed"`
	Checked bool `json:"checked"`
	Local   bool `json:"local"`
}

// JSON prints the whole report in the form of docs/report.schema.json.
func JSON(w io.Writer, r Report) error {
	document := jsonReport{Version: jsonVersion, PreadmitVersion: r.Version, Summary: r.Summary(), Apps: []jsonApp{}, Skipped: []jsonSkip{}}
	for _, outcome := range r.Apps {
		document.Apps = append(document.Apps, r.appAsJSON(outcome))
	}
	document.Notices = r.notices()
	for _, skip := range r.Skipped {
		document.Skipped = append(document.Skipped, jsonSkip{filepath.ToSlash(skip.Path), skip.Reason})
	}
	for _, stale := range r.Stale {
		document.Stale = append(document.Stale, jsonStale{positionAsJSON(stale.Position), stale.Entry})
	}
	if r.Plan != nil {
		document.Base = r.Plan.Base
		for _, env := range r.Plan.Environments {
			document.Environments = append(document.Environments, r.environmentAsJSON(env))
		}
	}
	return writeJSON(w, document)
}

func (r Report) environmentAsJSON(env Environment) jsonEnvironment {
	entry := jsonEnvironment{env.Name, []string{}, r.coverageOf(env), []jsonGap{}}
	for _, root := range env.Roots {
		entry.Roots = append(entry.Roots, filepath.ToSlash(root))
	}
	for _, gap := range env.Gaps {
		entry.NotJudged = append(entry.NotJudged, jsonGap{gap.Name, filepath.ToSlash(gap.Position.File), gap.Position.Line, gap.Reason})
	}
	return entry
}

func (r Report) appAsJSON(outcome Outcome) jsonApp {
	entry := jsonApp{
		Path: filepath.ToSlash(outcome.Path), Kind: outcome.Kind, ValueFile: filepath.ToSlash(outcome.ValueFile),
		Failures: []jsonFailure{}, Findings: []jsonFinding{}, Objects: []jsonObject{},
		Name: outcome.Application, Environment: outcome.Environment, Cluster: outcome.Cluster, Fate: outcome.Fate,
		Sync: r.forecastOf(&outcome),
	}
	for _, note := range outcome.Notes {
		entry.Notes = append(entry.Notes, jsonNote{filepath.ToSlash(cmp.Or(note.File, outcome.Path)), note.Message})
	}
	for _, change := range outcome.Changes {
		entry.Changes = append(entry.Changes, changeAsJSON(change))
	}
	for _, failure := range outcome.Failures {
		cause := "environment"
		if failure.OfInput {
			cause = "input"
		}
		entry.Failures = append(entry.Failures, jsonFailure{cause, positionAsJSON(failure.Position), failure.Message})
	}
	for _, o := range outcome.Objects {
		if !o.IsAside {
			entry.Objects = append(entry.Objects, jsonObject{jsonRef(o.Ref), o.Invalid(), o.Changed(), o.Checked, o.Local})
		}
		for _, r := range o.Records {
			entry.Findings = append(entry.Findings, findingAsJSON(r, ""))
		}
		for _, known := range o.Known {
			entry.Known = append(entry.Known, findingAsJSON(known.Record, known.In))
		}
	}
	return entry
}

func findingAsJSON(r finding.Record, in KnownIn) jsonFinding {
	at := positionAsJSON(r.Position)
	return jsonFinding{r.Rule, r.Severity, at, jsonRef(r.Object), r.Field, r.Change, r.Old, r.New, r.Message, r.WayOut, in}
}

func positionAsJSON(position finding.Position) jsonPosition {
	position.File = filepath.ToSlash(cmp.Or(position.File, finding.Stdin))
	return jsonPosition(position)
}

// writeJSON escapes more than JSON requires, since reports end up in terminals and CI logs.
func writeJSON[Document jsonReport | sarifLog](w io.Writer, document Document) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	var text strings.Builder
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(w, replaceCommandBrackets(text.String(), `\u005b`))
	return err
}
