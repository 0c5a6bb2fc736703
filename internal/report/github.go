package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// mostAnnotations is how many of each level GitHub keeps of one step. It drops the rest without a word.
const mostAnnotations = 10

// GitHub prints the findings as workflow commands, which GitHub Actions shows beside the lines of a pull request.
func GitHub(w io.Writer, r Report) error {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var text strings.Builder
	shown, more := r.gravest(finding.Error, finding.Warning, finding.Info)
	annotated := map[finding.Severity]int{}
	var rest []*merged
	for _, f := range shown {
		if annotated[f.Severity]++; annotated[f.Severity] > mostAnnotations {
			rest = append(rest, f)
			continue
		}
		level := string(f.Severity)
		if f.Severity == finding.Info {
			level = "notice"
		}
		fmt.Fprintf(&text, "::%s title=%s", level, property.Replace(f.Rule))
		if at := f.Position; cmp.Or(at.File, finding.Stdin) != finding.Stdin {
			fmt.Fprintf(&text, ",file=%s,line=%d", property.Replace(Plain(filepath.ToSlash(at.File))), max(at.Line, 1))
			if at.Column > 0 {
				fmt.Fprintf(&text, ",col=%d", at.Column)
			}
		}
		// The job's log shows the message alone, so that names the place too.
		text.WriteString("::" + data.Replace(f.place()+": "+f.cause()))
		if others := f.alsoIn(); others != "" {
			text.WriteString("%0A" + data.Replace(others))
		}
		if f.WayOut != "" {
			text.WriteString("%0A" + data.Replace(f.advice()))
		}
		text.WriteString("\n")
	}
	if len(rest) > 0 {
		fmt.Fprintf(&text, "GitHub keeps %d annotations of each level, so %d more are not annotated:\n", mostAnnotations, len(rest)+more)
	}
	for _, f := range rest {
		text.WriteString("- " + f.line(false) + "\n")
	}
	text.WriteString(moreFindings(more))
	r.writeKnown(&text, false)
	r.writeFooter(&text, false)
	_, err := io.WriteString(w, text.String())
	return err
}
