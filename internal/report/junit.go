package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	// Skipped is left out of the whole report's counts, since Jenkins' schema allows it only on a suite.
	Skipped *int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string       `xml:"name,attr"`
	ClassName string       `xml:"classname,attr"`
	Failure   *junitDetail `xml:"failure"`
	Error     *junitDetail `xml:"error"`
	Skipped   *junitDetail `xml:"skipped"`
	Output    string       `xml:"system-out,omitempty"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit prints a suite for each app and a case for each object. A case fails if fails holds for one of its records.
func JUnit(w io.Writer, r Report, fails func(finding.Record) bool) error {
	document := junitReport{junitCounts: junitCounts{Name: "preadmit"}}
	for i := range r.Apps {
		outcome := &r.Apps[i]
		suite := junitSuite{junitCounts: junitCounts{Name: Plain(outcome.Name()), Skipped: new(0)}}
		for _, f := range outcome.failures() {
			suite.Cases = append(suite.Cases, junitCase{Name: f.place(), Error: &junitDetail{f.cause(), f.Rule, f.line(false)}})
		}
		for _, o := range outcome.Objects {
			suite.Cases = append(suite.Cases, objectAsJUnit(outcome, o, fails))
		}
		document.addSuite(suite)
	}
	if gaps := r.gaps(); len(gaps) > 0 {
		suite := junitSuite{junitCounts: junitCounts{Name: "not judged", Skipped: new(0)}}
		for _, gap := range gaps {
			suite.Cases = append(suite.Cases, junitCase{Name: Plain(shorten(gap.Name)), Skipped: &junitDetail{Message: describeGap(gap)}})
		}
		document.addSuite(suite)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (r *junitReport) addSuite(suite junitSuite) {
	for i := range suite.Cases {
		suite.Cases[i].ClassName = suite.Name
		suite.add(suite.Cases[i])
		r.add(suite.Cases[i])
	}
	r.Suites = append(r.Suites, suite)
}

func objectAsJUnit(outcome *Outcome, o Object, fails func(finding.Record) bool) junitCase {
	var lines []string
	for _, record := range o.Records {
		f := entry{Record: record, outcome: outcome}
		lines = append(lines, f.line(false), "    "+f.advice())
	}
	result := junitCase{Name: Plain(shorten(o.String())), Output: strings.Join(lines, "\n")}
	switch first := slices.IndexFunc(o.Records, fails); {
	case first >= 0:
		f := entry{Record: o.Records[first], outcome: outcome}
		result.Failure, result.Output = &junitDetail{f.cause(), f.Rule, result.Output}, ""
	case o.Local:
		result.Skipped = &junitDetail{Message: "local configuration, which never reaches the cluster"}
	case o.Encrypted:
		result.Skipped = &junitDetail{Message: "not checked, since it is encrypted with SOPS"}
	case o.NotChecked():
		result.Skipped = &junitDetail{Message: "not checked against a schema"}
	}
	return result
}

func (c *junitCounts) add(result junitCase) {
	c.Tests++
	switch {
	case result.Failure != nil:
		c.Failures++
	case result.Error != nil:
		c.Errors++
	case result.Skipped != nil && c.Skipped != nil:
		*c.Skipped++
	}
}
