package kyverno

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Report is what the program has said of a batch.
type Report struct {
	// Objects are in the order of the batch.
	Objects []Outcome
	// IsLoaded has the policies that the program has taken.
	IsLoaded map[*Classic]bool
}

// Outcome is what the classic policies make of one object.
type Outcome struct {
	// Violations are by rule.
	Violations map[*Rule]Violation
	// ChangedBy are the rules that mutate it. Patched is the object after all of them, or nil.
	ChangedBy []*Rule
	Patched   map[string]any
}

// Violation is a rule that refuses an object, or that ends in an error on it.
type Violation struct {
	// Message may quote the object.
	Message   string
	IsFailure bool
	// Pointer has the steps to the field, which are split at every slash, also at one within a key.
	Pointer []string
}

// result is one entry of a policy report.
type result struct {
	Policy, Rule, Result, Message string
	Resources                     []struct{ Kind, UID string }
}

var outputPatterns = sync.OnceValues(func() (id, place *regexp.Regexp) {
	return regexp.MustCompile(`(?m)^  uid: ` + idPrefix + `(\d+)$`), regexp.MustCompile(`\s*rule \S+ failed at path (\S*)`)
})

var errOutput = errors.New("its output is not of the form that 1.17 has")

// read takes the mutated objects, as YAML, and then a line of JSON for each report. Within an object no text starts a line.
func (b Batch) read(output []byte) (*Report, error) {
	report := &Report{Objects: make([]Outcome, len(b.Objects)), IsLoaded: map[*Classic]bool{}}
	output = bytes.ReplaceAll(output, []byte("\nMutation:\nMutation has been applied successfully."), []byte("\n"))
	for line := range bytes.Lines(output) {
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var one struct{ Results []result }
		if json.Unmarshal(line, &one) != nil {
			return nil, errOutput
		}
		for _, r := range one.Results {
			b.add(report, r)
		}
	}
	id, _ := outputPatterns()
	// An object is printed after each policy that mutates, so its last copy has all changes.
	for _, document := range slices.Backward(bytes.Split(output, []byte("\n---\n"))) {
		if found := id.FindSubmatch(document); found != nil {
			if err := b.addPatched(report, string(found[1]), document); err != nil {
				return nil, err
			}
		}
	}
	return report, nil
}

func (b Batch) add(report *Report, r result) {
	at := slices.IndexFunc(b.Policies, func(p *Classic) bool { return p.key() == r.Policy })
	if at < 0 || len(r.Resources) != 1 {
		return
	}
	report.IsLoaded[b.Policies[at]] = true
	outcome, rule := report.of(strings.TrimPrefix(r.Resources[0].UID, idPrefix)), b.Policies[at].ruleNamed(r.Rule)
	switch {
	case outcome == nil || rule == nil:
	case r.Result == "fail" || r.Result == "error" || r.Result == "warn":
		if outcome.Violations == nil {
			outcome.Violations = map[*Rule]Violation{}
		}
		outcome.Violations[rule] = violationOf(r)
	case r.Result == "pass" && rule.Mutates:
		outcome.ChangedBy = append(outcome.ChangedBy, rule)
	}
}

// of returns nil for a number that is no object's.
func (r *Report) of(number string) *Outcome {
	if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(r.Objects) {
		return &r.Objects[i]
	}
	return nil
}

// ruleNamed also takes the name that autogen gives a copy, which it cuts to the length of a label.
func (p *Classic) ruleNamed(name string) *Rule {
	const longest = 63
	for _, prefix := range []string{"", "autogen-", "autogen-cronjob-"} {
		for _, r := range p.Rules {
			if full := prefix + r.Name; full[:min(len(full), longest)] == name {
				return r
			}
		}
	}
	return nil
}

func violationOf(r result) Violation {
	_, place := outputPatterns()
	v := Violation{IsFailure: r.Result == "error"}
	if found := place.FindStringSubmatch(r.Message); found != nil {
		v.Pointer = strings.Split(strings.Trim(found[1], "/"), "/")
	}
	v.Message = place.ReplaceAllString(r.Message, "")
	for _, filler := range []string{"validation failure: ", "validation error: "} {
		v.Message = strings.ReplaceAll(v.Message, filler, "")
	}
	return v
}

func (b Batch) addPatched(report *Report, number string, document []byte) error {
	outcome := report.of(number)
	if outcome == nil || outcome.Patched != nil || len(outcome.ChangedBy) == 0 {
		return nil
	}
	patched, err := manifest.ReadMap(manifest.Source{Data: document})
	if err != nil {
		return errOutput
	}
	outcome.Patched = patched.Value()
	metadata := patched.Get("metadata").Map()
	delete(metadata, "uid")
	if metadata["namespace"] == noNamespace {
		delete(metadata, "namespace")
	}
	slices.SortFunc(outcome.ChangedBy, func(a, b *Rule) int { return strings.Compare(a.String(), b.String()) })
	return nil
}
