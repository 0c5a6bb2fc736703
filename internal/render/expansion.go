package render

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	maxDepth = 1000
	// maxAliasedNodes and maxAliasedBytes bound what the aliases of one file may add to it.
	maxAliasedNodes = 1_000_000
	maxAliasedBytes = 64 << 20
)

// documentSeparator cuts a file where kustomize does, so that both parse the same pieces.
var documentSeparator = regexp.MustCompile(`\n---.*\n`)

// checkExpansion refuses YAML that kustomize would expand without bound. Other text passes, since
// a generator's data can be anything. With inline, strings are checked as YAML too: they may be patches.
func checkExpansion(source manifest.Source, inline bool) error {
	e := expansion{inline: inline}
	if e.text(string(source.Data)); e.fault != "" {
		return inputError(source.Name, "%s", e.fault)
	}
	return nil
}

type expansion struct {
	inline       bool
	nodes, bytes int
	fault        string
}

func (e *expansion) text(text string) {
	// Each level of nesting takes a byte, and an alias needs an anchor.
	if len(text) <= maxDepth && !strings.Contains(text, "&") {
		return
	}
	for _, piece := range documentSeparator.Split(text, -1) {
		decoder := yaml.NewDecoder(strings.NewReader(piece))
		for e.fault == "" {
			var document yaml.Node
			if decoder.Decode(&document) != nil {
				break
			}
			e.walk(&document, 0, false)
		}
	}
}

func (e *expansion) walk(node *yaml.Node, depth int, aliased bool) {
	if aliased {
		e.nodes, e.bytes = e.nodes+1, e.bytes+len(node.Value)
	}
	switch {
	case e.fault != "":
	case depth > maxDepth && aliased:
		e.fault = "an alias contains itself, or nests more than 1000 levels deep"
	case depth > maxDepth:
		e.fault = "the YAML nests more than 1000 levels deep"
	case e.nodes > maxAliasedNodes || e.bytes > maxAliasedBytes:
		e.fault = "the aliases expand to too much data"
	case node.Kind == yaml.AliasNode:
		e.walk(node.Alias, depth+1, true)
	case node.Kind == yaml.ScalarNode && e.inline && depth > 1:
		e.text(node.Value)
	default:
		for _, child := range node.Content {
			e.walk(child, depth+1, aliased)
		}
	}
}
