package manifest

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

func mayHaveAliases(text []byte) bool {
	return bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0
}

// expandsTaggedValues finds aliases past the limit before they are decoded. The aliases of a plain
// string share its bytes, but the parser decodes a !!binary value anew for each of them.
func expandsTaggedValues(text []byte) bool {
	hasTag := bytes.Contains(text, []byte("!!")) || bytes.Contains(text, []byte("!<")) || bytes.Contains(text, []byte("%TAG"))
	if !hasTag || !mayHaveAliases(text) {
		return false
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	limit := len(text) + MaxAliasExpansion
	for {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return false
		}
		if (scalarWeights{}).of(&root, limit) > limit {
			return true
		}
	}
}

// scalarWeights has the bytes of scalars below each anchor, with every alias written out.
type scalarWeights map[*yaml.Node]int

// of stops counting just past the limit.
func (w scalarWeights) of(n *yaml.Node, limit int) int {
	if n.Kind == yaml.AliasNode {
		return w[n.Alias]
	}
	weight := len(n.Value)
	for _, child := range n.Content {
		weight = min(weight+w.of(child, limit), limit+1)
	}
	if n.Anchor != "" {
		w[n] = weight
	}
	return weight
}
