package fn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Filter is preadmit as a step of a kio.Pipeline.
type Filter struct {
	Config Config
	// Report, if set, is called with every record in order, also when the filter fails.
	Report func(Record)
}

var _ kio.Filter = Filter{}

// Filter returns untouched nodes as they are and edited ones as new nodes. It changes none of its input.
// An error in an object gives an error that wraps [ErrRefused] and describes the first one.
func (f Filter) Filter(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
	sources := make([]manifest.Source, len(nodes))
	for i, node := range nodes {
		copied := node.Copy()
		protectScalars(copied.YNode())
		text, err := copied.String()
		if err != nil {
			return nil, err
		}
		sources[i] = manifest.Source{Name: fmt.Sprintf("node %d", i), Data: []byte(text)}
	}
	app := deploy.App{Sources: sources, Settings: f.Config.internal(), SavesSources: slices.ContainsFunc(nodes, isFromFile)}
	result, err := pipeline.New().Normalize(context.Background(), app)
	if err != nil {
		return nil, publicError(err)
	}
	records := publicRecords(result.Records())
	if f.Report != nil {
		for _, record := range records {
			f.Report(record)
		}
	}
	if result.Failed() {
		first := records[slices.IndexFunc(records, func(r Record) bool { return r.Severity == Error })]
		return nil, fmt.Errorf("%w: %s: %s", ErrRefused, first.Object, strings.TrimPrefix(first.Field+": "+first.Message, ": "))
	}
	return editedNodes(nodes, result.Streams)
}

// isFromFile reports whether a reader has noted the file to which a writer may save the node.
func isFromFile(node *yaml.RNode) bool {
	path, _, _ := kioutil.GetFileAnnotations(node)
	return path != ""
}

func editedNodes(nodes []*yaml.RNode, streams []*manifest.Stream) ([]*yaml.RNode, error) {
	kept := make([]*yaml.RNode, 0, len(nodes))
	for i, stream := range streams {
		if !slices.ContainsFunc(stream.Objects(), (*manifest.Object).Changed) {
			kept = append(kept, nodes[i])
			continue
		}
		text, err := stream.File()
		if err != nil {
			return nil, publicError(err)
		}
		if len(text) == 0 {
			continue
		}
		node, err := yaml.Parse(string(text))
		if err != nil {
			return nil, err
		}
		kept = append(kept, node)
	}
	return kept, nil
}

// protectScalars quotes the block scalars whose value kyaml's encoder would change.
func protectScalars(node *yaml.Node) {
	if node == nil {
		return
	}
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "\n") {
		var reread struct{ Value string }
		text, err := yaml.Marshal(struct{ Value *yaml.Node }{node})
		if err != nil || yaml.Unmarshal(text, &reread) != nil || reread.Value != node.Value {
			node.Style = yaml.DoubleQuotedStyle
		}
	}
	for _, child := range node.Content {
		protectScalars(child)
	}
}
