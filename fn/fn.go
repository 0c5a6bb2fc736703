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
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Config holds the settings. Its zero value runs the default rules with no schemas. The fields are
// the keys of docs/config.md:
//
//	Namespace        string   // destination of objects that name none
//	Schemas          []string // CRD files, folders and snapshots
//	KubeVersion      string   // such as "1.34"
//	Only             []string // rule IDs or globs
//	Disable          []string
//	Enable           []string
//	OnError          OnError
//	UnknownFields    UnknownFields
//	MonitorNamespace MonitorNamespace
//	MaxSize          int64    // bytes
//	Annotate         Switch
//	Cluster          []string // what the cluster already holds
//	Apply            Apply
//	PodSecurity      string   // such as "baseline"
//	Placeholders     Switch
//	RequireSchemas   Switch
type Config = config.Config

// Record is one change or finding. It never holds a Secret's value.
//
//	Rule     string   // such as "server/defaults"
//	Severity Severity
//	Object   Ref
//	Position Position
//	Field    string   // such as "spec.ports[0].name"
//	Change   Change
//	Old, New any
//	Message  string   // the cause
//	WayOut   string   // what the user can do
type Record = finding.Record

// Severity says how much a [Record] matters.
type Severity = finding.Severity

const (
	// Info marks a change that leaves the meaning as it was.
	Info = finding.Info
	// Warning marks a change of meaning, or a doubt that depends on something outside the input.
	Warning = finding.Warning
	// Error marks an object that is certain to be refused or to do nothing.
	Error = finding.Error
)

// InputError is the error for text that is not a stream of Kubernetes objects. It has a Position and a Reason.
type InputError = manifest.InputError

// ErrRefused is the error when a record has severity [Error] and OnError is not "warn".
var ErrRefused = pipeline.ErrRefused

// Result is the outcome of [Normalize].
type Result struct {
	// Output is the normalized input. With [ErrRefused] it is empty, unless the input was a
	// ResourceList, which then carries the errors in its results.
	Output []byte
	// Records lists every change and finding, in the order of the objects.
	Records []Record
}

// LoadConfig reads a config file such as .preadmit.yaml.
func LoadConfig(path string) (Config, error) { return config.Load(path) }

// Normalize rewrites a YAML or JSON stream, or a ResourceList, whose functionConfig then overrides settings.
// With [ErrRefused], the result's records say why.
func Normalize(ctx context.Context, input []byte, settings Config) (Result, error) {
	text, records, err := pipeline.Function(ctx, rule.Host{}, manifest.Source{Data: input}, settings, Config{})
	return Result{Output: text.Bytes(), Records: records}, err
}

// Run is [Normalize] from a reader to a writer. It writes nothing until the whole input has been judged.
func Run(ctx context.Context, in io.Reader, out io.Writer, settings Config) ([]Record, error) {
	source, err := manifest.Read("", in, settings.SizeLimit())
	if err != nil {
		return nil, err
	}
	text, records, err := pipeline.Function(ctx, rule.Host{}, source, settings, Config{})
	if _, writeErr := text.WriteTo(out); writeErr != nil {
		return records, writeErr
	}
	return records, err
}
