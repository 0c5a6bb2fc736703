package fetch

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"

	"go.yaml.in/yaml/v2"
)

// chartIndex is a repository's index.yaml. Parsing all of a 20 MB one takes seconds and 300 MB,
// so where it is laid out as Helm writes it, only the charts that are asked for are parsed.
type chartIndex struct {
	sections map[string]func() (indexEntries, error)
	all      func() (indexEntries, error)
}

// indexEntries is keyed by chart.
type indexEntries map[string][]indexEntry

type indexEntry struct {
	Version string   `yaml:"version" json:"version"`
	URLs    []string `yaml:"urls" json:"urls"`
	// Digest is the SHA-256 of the archive, or "".
	Digest string `yaml:"digest" json:"digest"`
}

// chartHeading is the line that starts a chart's versions.
var chartHeading = lazyRegexp(`^  (\w[\w.-]*):\n$`)

func newChartIndex(text []byte) *chartIndex {
	index := &chartIndex{
		sections: map[string]func() (indexEntries, error){},
		all:      sync.OnceValues(func() (indexEntries, error) { return parseIndex(text) }),
	}
	_, body, _ := bytes.Cut(text, []byte("\nentries:\n"))
	var name string
	var start, end int
	endSection := func() {
		if section := body[start:end]; name != "" {
			index.sections[name] = sync.OnceValues(func() (entries indexEntries, err error) {
				err = yaml.Unmarshal(section, &entries)
				return entries, err
			})
		}
	}
	for line := range bytes.Lines(body) {
		switch {
		case bytes.HasPrefix(line, []byte("   ")) || bytes.HasPrefix(line, []byte("  - ")) || len(bytes.TrimSpace(line)) == 0:
		case chartHeading().Match(line):
			endSection()
			name = string(bytes.Trim(line, " :\n"))
			start = end
		case line[0] >= 'a' && line[0] <= 'z':
			// The next key of the top level.
			endSection()
			return index
		default:
			// In another layout, the end of this section cannot be told.
			return index
		}
		end += len(line)
	}
	endSection()
	return index
}

func (i *chartIndex) entries(chart string) ([]indexEntry, error) {
	if section := i.sections[chart]; section != nil {
		// A section fails alone if it has an alias into another.
		if entries, err := section(); err == nil && len(entries[chart]) > 0 {
			return entries[chart], nil
		}
	}
	entries, err := i.all()
	return entries[chart], err
}

func parseIndex(text []byte) (indexEntries, error) {
	var index struct {
		APIVersion string       `yaml:"apiVersion" json:"apiVersion"`
		Entries    indexEntries `yaml:"entries" json:"entries"`
	}
	var err error
	if json.Unmarshal(text, &index) != nil {
		err = yaml.Unmarshal(text, &index)
	}
	// One malformed entry does not spoil the others.
	isUnreadable := err != nil && !is[*yaml.TypeError](err)
	if isUnreadable || (index.APIVersion == "" && index.Entries == nil) {
		return nil, errors.New("the answer is not a Helm repository's index")
	}
	return index.Entries, nil
}
