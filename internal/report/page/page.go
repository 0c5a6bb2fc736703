// Package page writes the HTML report.
//
// The summary is in the markup, so it shows without scripts too. The apps and diffs are data that page.js draws when they are
// opened, which keeps a report of thousands of apps quick. Text enters only through html/template and text nodes.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
)

// Page is a report in plain strings.
type Page struct {
	Headline, Coverage, Version string
	Fails                       bool
	Remarks                     []string
	Forecasts                   []Fact
	Summary                     []Topic
	Folded                      Topic
	// Findings are the gravest of all apps, and MoreFindings counts the rest.
	Findings     []Finding
	MoreFindings int
	Data         Data
}

// Topic is a list of facts.
type Topic struct {
	Title string
	Facts []Fact
}

// Fact is a line about some apps.
type Fact struct {
	Text string `json:"text"`
	// Class is the outcome of a sync, or "".
	Class  string   `json:"class"`
	Reason string   `json:"reason,omitempty"`
	Apps   []string `json:"-"`
}

// Data is what the script draws.
type Data struct {
	Apps     []App     `json:"apps,omitempty"`
	Sections []Section `json:"sections,omitempty"`
}

// App is an entry of the tree, with its own view.
type App struct {
	// Name starts with the environment, if there is one.
	Name        string    `json:"name"`
	Environment string    `json:"environment"`
	Source      string    `json:"source"`
	Change      string    `json:"change,omitempty"`
	Forecast    *Fact     `json:"forecast,omitempty"`
	Findings    []Finding `json:"findings,omitempty"`
	Known       []Finding `json:"known,omitempty"`
	Diffs       []Diff    `json:"diffs,omitempty"`
	Objects     []string  `json:"objects,omitempty"`
}

// Finding is an error, a warning or an info line.
type Finding struct {
	Severity string `json:"severity"`
	Rule     string `json:"rule"`
	Place    string `json:"place"`
	Cause    string `json:"cause"`
	WayOut   string `json:"wayOut,omitempty"`
	Besides  string `json:"besides,omitempty"`
}

// Section has the diffs that some apps share.
type Section struct {
	Title string   `json:"title"`
	Apps  []string `json:"apps"`
	Diffs []Diff   `json:"diffs,omitempty"`
}

// Diff is that of one object, or of several that change alike.
type Diff struct {
	Title string   `json:"title"`
	Folds []string `json:"folds,omitempty"`
	Hunks []Hunk   `json:"hunks,omitempty"`
}

// Hunk has lines that start with "-", "+" or a space.
type Hunk struct {
	Field    string   `json:"field"`
	OldStart int      `json:"oldStart"`
	NewStart int      `json:"newStart"`
	Lines    []string `json:"lines"`
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Write prints the page. Its policy lets only its own style and script take effect, and lets nothing load.
func (p Page) Write(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
				"style-src " + hashOf(style) + "; script-src " + hashOf(script)
		},
	}).Parse(markup)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := t.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
