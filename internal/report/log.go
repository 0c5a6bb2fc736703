package report

import (
	"io"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// MaxPrinted is how many findings are printed as text.
const MaxPrinted = 100

// Log prints the errors, the warnings and the notes on the whole run, one to a line, as the filter commands do on standard error.
func Log(w io.Writer, records []finding.Record) {
	var text strings.Builder
	count := 0
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Info} {
		for _, record := range records {
			if record.Severity != severity || (severity == finding.Info && record.Object != finding.Ref{}) {
				continue
			}
			count++
			if count <= MaxPrinted {
				text.WriteString(Line(record) + "\n")
			}
		}
	}
	text.WriteString(moreFindings(max(count-MaxPrinted, 0)))
	_, _ = io.WriteString(w, text.String()) // There is nowhere left to report a failure.
}

// Line returns "severity: position: object: field: message [rule]".
func Line(record finding.Record) string {
	where := record.Position.Template
	if where == "" {
		where = record.Position.String()
	}
	parts := []string{string(record.Severity)}
	for _, part := range []string{where, record.Object.String(), record.Field, record.Message} {
		if part != "" {
			parts = append(parts, shorten(part))
		}
	}
	return Plain(strings.Join(parts, ": ") + " [" + record.Rule + "]")
}

func shorten(text string) string {
	const longest = 600
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
