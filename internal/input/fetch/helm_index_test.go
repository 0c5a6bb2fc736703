package fetch

import (
	"fmt"
	"testing"
)

func TestIndexLayouts(t *testing.T) {
	const start = "apiVersion: v1\nentries:\n"
	const versions = "  - version: 1.10\n    urls:\n    - a.tgz\n  - {version: 2.0.0, urls: [b.tgz]}\n"
	for name, c := range map[string]struct {
		text       string
		hasSection bool
	}{
		"as Helm writes it": {start + "  db:\n  - description: |\n      web:\n\n      text\n  web:\n" + versions + "generated: now\n", true},
		"with no last key":  {start + "  web:\n" + versions, true},
		"with an alias":     {start + "  db: \n  - urls: &u [a.tgz]\n  web:\n  - {version: 1.10, urls: *u}\n  - {version: 2.0.0, urls: [b.tgz]}\n", false},
		"with a comment":    {start + "  web:\n  - {version: 1.10, urls: [a.tgz]}\n# more\n  - {version: 2.0.0, urls: [b.tgz]}\n", false},
		"as JSON":           {`{"entries": {"web": [{"version": "1.10", "urls": ["a.tgz"]}, {"version": "2.0.0", "urls": ["b.tgz"]}]}}`, false},
	} {
		index := newChartIndex([]byte(c.text))
		entries, err := index.entries("web")
		if got := fmt.Sprint(entries); err != nil || got != "[{1.10 [a.tgz] } {2.0.0 [b.tgz] }]" || (index.sections["web"] != nil) != c.hasSection {
			t.Errorf("%s: got %s, %v, with %d sections", name, got, err, len(index.sections))
		}
	}
	if _, err := newChartIndex([]byte("<html>Please log in</html>")).entries("web"); err == nil {
		t.Error("a web page passed for an index")
	}
}
