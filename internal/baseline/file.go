package baseline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/suggest"
)

// DefaultFile is read where it exists, and written unless another is named.
const DefaultFile = ".preadmit-baseline.yaml"

const (
	apiVersion = "preadmit.dev/v1"
	kind       = "Baseline"
)

var (
	topKeys   = []string{"apiVersion", "kind", string(Check), string(Plan)}
	entryKeys = []string{"rule", "severity", "kind", "namespace", "name", "field"}
)

// Read parses a baseline file. Its error is a *manifest.SetupError.
func Read(source manifest.Source) (Baseline, error) {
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
	b := Baseline{}
	for _, section := range file.Get().Entries() {
		if !slices.Contains(topKeys, section.Key()) {
			return nil, wrong(section, "unknown key %q%s", section.Key(), suggest.Hint(section.Key(), topKeys))
		}
	}
	for _, command := range []Command{Check, Plan} {
		list := file.Get(string(command))
		if _, isList := list.Value.([]any); list.IsSet() && !isList {
			return nil, wrong(list, "%s takes a list of entries", command)
		}
		b[command] = map[key]entry{}
		for _, item := range list.Items() {
			for _, field := range item.Entries() {
				if _, isText := field.Value.(string); !slices.Contains(entryKeys, field.Key()) {
					return nil, wrong(field, "unknown key %q%s", field.Key(), suggest.Hint(field.Key(), entryKeys))
				} else if !isText {
					return nil, wrong(field, "%s takes text; put it in quotes", field.Key())
				}
			}
			text := item.TextMap()
			if text["rule"] == "" || weight(manifest.Severity(text["severity"])) < 0 {
				return nil, wrong(item, "an entry needs a rule, and a severity of error, warning or info")
			}
			record := manifest.Record{Rule: text["rule"], Field: text["field"], Object: manifest.Ref{Kind: text["kind"], Namespace: text["namespace"], Name: text["name"]}}
			b[command][keyOf(record)] = entry{manifest.Severity(text["severity"]), file.Position(item.Path)}
		}
	}
	return b, nil
}

// Text returns the file, with the entries in a fixed order and one to a line, so that it merges well.
func (b Baseline) Text() []byte {
	text := fmt.Appendf(nil, "# Findings that are accepted for now. --write-baseline rewrites this file.\n# +argocd:skip-file-rendering\napiVersion: %s\nkind: %s\n", apiVersion, kind)
	for _, command := range []Command{Check, Plan} {
		if len(b[command]) > 0 {
			text = fmt.Appendf(text, "%s:\n", command)
		}
		for _, k := range sorted(b[command]) {
			var pairs []string
			for i, value := range []string{k.rule, string(b[command][k].severity), k.kind, k.namespace, k.name, k.field} {
				if value != "" {
					pairs = append(pairs, entryKeys[i]+": "+strconv.QuoteToASCII(value))
				}
			}
			text = fmt.Appendf(text, "  - {%s}\n", strings.Join(pairs, ", "))
		}
	}
	return text
}
