package baseline

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DefaultFile is read where it exists, and written unless another is named.
const DefaultFile = ".preadmit-baseline.yaml"

const (
	apiVersion = "preadmit.dev/v1"
	kind       = "Baseline"
)

const (
	// releaseKey names the release whose messages the wordings are of.
	releaseKey = "writtenBy"
	countKey   = "count"
)

var (
	topKeys = []string{"apiVersion", "kind", releaseKey, string(Check), string(Plan)}
	// textKeys are in the order of [occurrence.texts].
	textKeys = []string{
		"rule", "severity", "kind", "namespace", "name", "field", "item", "app", "environment", "cluster", "via", "fault", "wording",
	}
	entryKeys = append(slices.Clip(textKeys), countKey)
)

func (f occurrence) texts() []string {
	return []string{
		f.rule, string(f.severity), f.kind, f.namespace, f.name, f.field, f.item, f.app, f.environment, f.cluster, f.via, f.fault, f.wording,
	}
}

// complaint returns the error for a field of the file.
type complaint func(at manifest.Field, format string, args ...any) error

// Read parses a baseline file for a release of this program. Its error is a *manifest.SetupError.
func Read(source manifest.Source, release string) (Baseline, error) {
	file, err := manifest.ReadMap(source)
	if err != nil {
		return nil, manifest.InSetup(err)
	}
	wrong := func(at manifest.Field, format string, args ...any) error {
		return &manifest.SetupError{Position: file.Position(at.Path), Reason: "baseline: " + fmt.Sprintf(format, args...)}
	}
	if version := file.Get("apiVersion"); version.Text() != apiVersion || file.Get("kind").Text() != kind {
		return nil, wrong(version, "it must open with apiVersion: %s and kind: %s; another version needs a newer preadmit", apiVersion, kind)
	}
	for _, section := range file.Get().Entries() {
		if !slices.Contains(topKeys, section.Key()) {
			return nil, wrong(section, "unknown key %q%s", section.Key(), suggest.Hint(section.Key(), topKeys))
		}
	}
	b := Baseline{}
	for _, command := range []Command{Check, Plan} {
		// Another release may word the same fault differently.
		keepsWording := file.Get(releaseKey).Text() == release
		if b[command], err = readEntries(file, command, keepsWording, wrong); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func readEntries(file *manifest.Object, command Command, keepsWording bool, wrong complaint) (entries []entry, err error) {
	list := file.Get(string(command))
	if _, isList := list.Value.([]any); list.IsSet() && !isList {
		return nil, wrong(list, "%s takes a list of entries", command)
	}
	seen := map[occurrence]bool{}
	for _, item := range list.Items() {
		e, err := readEntry(item, wrong)
		if err != nil {
			return nil, err
		}
		// A merge may keep a line twice, which must not accept a second occurrence.
		if seen[e.occurrence] {
			continue
		}
		seen[e.occurrence] = true
		e.position = file.Position(item.Path)
		if !keepsWording {
			e.wording = ""
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readEntry(item manifest.Field, wrong complaint) (entry, error) {
	count := int64(1)
	for _, field := range item.Entries() {
		_, isText := field.Value.(string)
		switch {
		case field.Key() == countKey:
			count, _ = field.Value.(int64)
			if count < 1 || count > math.MaxInt32 {
				return entry{}, wrong(field, "%s takes a whole number from 1 up", countKey)
			}
		case !slices.Contains(textKeys, field.Key()):
			return entry{}, wrong(field, "unknown key %q%s", field.Key(), suggest.Hint(field.Key(), entryKeys))
		case !isText:
			return entry{}, wrong(field, "%s takes text; put it in quotes", field.Key())
		}
	}
	text := item.TextMap()
	ref := finding.Ref{Kind: text["kind"], Namespace: text["namespace"], Name: text["name"]}
	e := entry{count: int(count), occurrence: occurrence{
		spot:     spotOf(finding.Record{Rule: text["rule"], Field: text["field"], Object: ref}),
		scope:    scope{app: text["app"], environment: text["environment"], cluster: text["cluster"], via: text["via"]},
		severity: finding.Severity(text["severity"]), item: text["item"], fault: text["fault"], wording: text["wording"],
	}}
	if e.rule == "" || weight(e.severity) < 0 {
		return entry{}, wrong(item, "an entry needs a rule, and a severity of error, warning or info")
	}
	if e.app == "" && (!e.isBroad() || item.Get(countKey).Exists) {
		return entry{}, wrong(item, "an entry that says more than rule, severity, object and field needs an app")
	}
	return e, nil
}

// Text returns the file, with the entries in a fixed order and one to a line, so that it merges well.
func (b Baseline) Text(release string) []byte {
	text := []byte("# Findings that are accepted for now. --write-baseline rewrites this file.\n# +argocd:skip-file-rendering\n")
	text = fmt.Appendf(text, "apiVersion: %s\nkind: %s\n%s: %s\n", apiVersion, kind, releaseKey, strconv.QuoteToASCII(release))
	for _, command := range []Command{Check, Plan} {
		if len(b[command]) > 0 {
			text = fmt.Appendf(text, "%s:\n", command)
		}
		for _, e := range tidy(slices.Clone(b[command])) {
			text = fmt.Appendf(text, "  - {%s}\n", strings.Join(e.pairs(), ", "))
		}
	}
	return text
}

func (e entry) pairs() (pairs []string) {
	for i, value := range e.texts() {
		if value != "" {
			pairs = append(pairs, textKeys[i]+": "+strconv.QuoteToASCII(value))
		}
	}
	if e.count > 1 {
		pairs = append(pairs, countKey+": "+strconv.Itoa(e.count))
	}
	return pairs
}
