// Package fn is preadmit as a Go library: it rewrites rendered Kubernetes manifests into what the
// cluster will store, and reports those that it would refuse.
//
// [Normalize] works on bytes, [Run] is the KRM function on streams, and [Filter] fits into a kyaml
// pipeline. All are safe for concurrent use, and none uses the network.
//
// To emulate a Kubernetes version, the package sets the process-wide feature gates of
// k8s.io/apiserver. Do not link it into a program that is itself an API server.
package fn

import (
	"context"
	"io"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Result is the outcome of [Normalize].
type Result struct {
	// Output is the normalized input. With [ErrRefused] it is empty, unless the input was a
	// ResourceList, which then carries the errors in its results.
	Output []byte
	// Records lists every change and finding, in the order of the objects.
	Records []Record
}

// Normalize rewrites a YAML or JSON stream, or a ResourceList, whose functionConfig then overrides settings.
// With [ErrRefused], the result's records say why.
func Normalize(ctx context.Context, input []byte, settings Config) (Result, error) {
	text, records, err := normalize(ctx, manifest.Source{Data: input}, settings)
	return Result{Output: text.Bytes(), Records: records}, err
}

// Run is [Normalize] from a reader to a writer. It writes nothing until the whole input has been judged.
func Run(ctx context.Context, in io.Reader, out io.Writer, settings Config) ([]Record, error) {
	source, err := manifest.Read("", in, settings.internal().SizeLimit())
	if err != nil {
		return nil, publicError(err)
	}
	text, records, err := normalize(ctx, source, settings)
	if _, writeErr := text.WriteTo(out); writeErr != nil {
		return records, writeErr
	}
	return records, err
}

func normalize(ctx context.Context, source manifest.Source, settings Config) (manifest.Text, []Record, error) {
	app := deploy.App{Sources: []manifest.Source{source}, Settings: settings.internal()}
	text, records, err := pipeline.Filter(ctx, app, config.Config{})
	return text, publicRecords(records), publicError(err)
}
