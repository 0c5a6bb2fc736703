package helm

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const schemaFile = "values.schema.json"

// CheckSchemas looks at the values.schema.json of the chart in dir and of its subcharts, packed or not. It returns the name of one
// that would make Helm download another. If the chart is confined, it fails on one that would make Helm read a local file.
func CheckSchemas(ctx context.Context, dir string, isConfined bool) (remote string, err error) {
	if !paths.IsDir(dir) {
		return "", nil // Helm reports it.
	}
	all, err := readFolder(ctx, dir, "")
	if err != nil {
		return "", err
	}
	return all.checkSchemas(isConfined)
}

// UncheckedValues is the note for a chart whose schemas were skipped to keep Helm off the network.
func UncheckedValues(file, schema string) finding.Note {
	message := "the chart's values were not checked against its schemas, since " + schema + " refers to a URL"
	return finding.Note{Kind: finding.Incomplete, File: file, Message: message}
}

func (all files) checkSchemas(isConfined bool) (remote string, err error) {
	err = all.each(func(name string, content io.Reader) error {
		if path.Base(name) != schemaFile || (name != schemaFile && !strings.HasPrefix(name, "charts/")) {
			return nil
		}
		name = redact.Line(name)
		schema, err := manifest.Read(name, content, manifest.MaxObjectSize)
		if err != nil {
			return err
		}
		text, _ := schema.Text() // Helm also reads a schema that is not valid UTF-8.
		found := readReferences(text)
		if found.local != "" && isConfined {
			const reason = `a %s leads to a local file, and Helm would look for it outside the repository; use "#/..." or an https URL`
			return paths.Errorf(name, reason, found.local)
		}
		if found.remote {
			remote = name
		}
		return nil
	})
	return remote, err
}
