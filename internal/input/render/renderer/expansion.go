package renderer

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxAliasedNodes bounds the values that the aliases of one file may add: kustomize holds several copies of each.
const maxAliasedNodes = 500_000

// documentSeparator cuts a file where kustomize does, so that both parse the same pieces.
var documentSeparator = regexp.MustCompile(`\n---.*\n`)

// CheckExpansion refuses YAML that kustomize would expand without bound. Other text passes, since
// a generator's data can be anything. With inline, strings are checked as YAML too: they may be patches.
func CheckExpansion(source manifest.Source, inline bool) error {
	e := expansion{inline: inline}
	e.text(string(source.Data))
	if e.problem != "" {
		return paths.Errorf(source.Name, "%s", e.problem)
	}
	return nil
}

// expansion counts the nodes and bytes that aliases add.
type expansion struct {
	inline       bool
	nodes, bytes int
	problem      string
}

func (e *expansion) text(text string) {
	// Text that is short and has no anchor can neither nest too deeply nor expand.
	if len(text) <= manifest.MaxDepth && !strings.Contains(text, "&") {
		return
	}
	for _, piece := range documentSeparator.Split(text, -1) {
		decoder := yaml.NewDecoder(strings.NewReader(piece))
		for e.problem == "" {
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
		e.nodes++
		e.bytes += len(node.Value)
	}
	switch {
	case e.problem != "":
	case depth > manifest.MaxDepth && aliased:
		e.problem = fmt.Sprintf("an alias contains itself, or nests more than %d levels deep", manifest.MaxDepth)
	case depth > manifest.MaxDepth:
		e.problem = fmt.Sprintf("the YAML nests more than %d levels deep", manifest.MaxDepth)
	case e.nodes > maxAliasedNodes || e.bytes > manifest.MaxAliasExpansion:
		e.problem = "the aliases expand to too much data"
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
