package kyverno

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/manifest"
)

// These bound one run of the program.
const (
	timeLimit = 5 * time.Minute
	maxMemory = 4 << 30
	maxOutput = 512 << 20
)

// Program is the kyverno on PATH. The zero value stands for none.
type Program struct {
	Path string
	// Stamp tells it from any other build.
	Stamp string
}

// FindProgram finds none inside Argo CD, which tells whatever it runs the app's name. A render there must not depend on the image.
func FindProgram() Program {
	path, err := exec.LookPath("kyverno")
	info, statErr := os.Stat(path)
	if err != nil || statErr != nil || os.Getenv("ARGOCD_APP_NAME") != "" {
		return Program{}
	}
	return Program{path, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())}
}

// Batch is the work for one run of the program.
type Batch struct {
	Policies []*Classic
	// Exceptions come from [ClassicException].
	Exceptions []map[string]any
	// Labels has those of each namespace that an object is in.
	Labels map[string]map[string]string
	// Objects are all sent with the one Operation. Each has a name.
	Objects   []map[string]any
	Operation string
}

// ClassicException returns an exception as the program takes it. If it needs more than the request, it casts doubt on its policies instead.
func ClassicException(o *manifest.Object, policies []*Classic) map[string]any {
	spec := o.Get("spec")
	needs := needsOf(spec)
	if needs == "" {
		return map[string]any{
			"apiVersion": classicGroup + "/v2", "kind": ClassicExceptionKind.Kind,
			"metadata": map[string]any{"name": o.Name(), "namespace": o.LiveNamespace()}, "spec": spec.Value,
		}
	}
	for _, p := range policies {
		if slices.ContainsFunc(spec.Select("exceptions[].policyName"), func(name manifest.Field) bool { return name.Text() == p.key() }) {
			p.Doubt = "the PolicyException " + o.Name() + " " + needs
		}
	}
	return nil
}

// Ask runs a batch through the program, with no environment and, on Linux, no way to open a socket. The error is a clause about that.
func (p Program) Ask(ctx context.Context, batch Batch) (*Report, error) {
	dir, err := os.MkdirTemp("", "preadmit-kyverno-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args, err := batch.write(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it took more than %s", timeLimit))
	defer cancel()
	command := program.Command{
		Name: p.Path, Args: args, Dir: dir, Env: []string{"HOME=" + dir}, NoNetwork: true, MaxMemory: maxMemory, MaxOutput: maxOutput,
	}
	output, err := command.Output(ctx)
	// It also exits with 1 for a violation, and then prints no error. Its errors may quote a Secret, so they are not passed on.
	if exit, hasExited := errors.AsType[*program.ExitError](err); hasExited && exit.ExitCode() == 1 && !hasErrorLine(exit.Stderr) {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return batch.read(output)
}

func hasErrorLine(stderr string) bool { return strings.Contains("\n"+stderr, "\nError: ") }

// The program passes over a policy that it cannot load, in silence. So each gets a rule for an object that is always sent.
const (
	probeKind = "PreadmitProbe"
	// idPrefix starts the uid by which an object is found in the output.
	idPrefix = "preadmit-"
	// noNamespace is for a cluster-scoped object. The program would put that into default, for which there may be rules.
	noNamespace = "no-namespace"
)

// write returns the arguments with which the program reads the batch from a folder.
func (b Batch) write(dir string) (args []string, err error) {
	args = []string{"apply", "--policy-report", "--output-format=json", "--stdin"}
	add := func(flag string, documents ...map[string]any) {
		name := strconv.Itoa(len(args)) + ".yaml"
		var text []byte
		for _, document := range documents {
			line, _ := json.Marshal(document) // Every value of a manifest has a JSON form.
			text = append(append(append(text, "---\n"...), line...), '\n')
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		args = append(args, flag+name)
	}
	var objects []map[string]any
	for i, object := range b.Objects {
		objects = append(objects, withID(object, i))
	}
	// With a file for each policy, one that cannot be loaded takes no other with it.
	for i, p := range b.Policies {
		add("", p.forProgram())
		if !slices.ContainsFunc(b.Policies[:i], func(earlier *Classic) bool { return earlier.Namespace == p.Namespace }) {
			metadata := map[string]any{"name": "probe", "namespace": p.Namespace}
			objects = append(objects, map[string]any{"apiVersion": "preadmit.dev/v1", "kind": probeKind, "metadata": metadata})
		}
	}
	add("--resource=", objects...)
	if len(b.Exceptions) > 0 {
		add("--exception=", b.Exceptions...)
	}
	selectors := []any{}
	for _, name := range slices.Sorted(maps.Keys(b.Labels)) {
		selectors = append(selectors, map[string]any{"name": name, "labels": b.Labels[name]})
	}
	add("--values-file=", map[string]any{
		"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Values",
		"namespaceSelector": selectors, "globalValues": map[string]any{"request.operation": b.Operation},
	})
	return args, err
}

func withID(object map[string]any, index int) map[string]any {
	metadata := maps.Clone(manifest.Field{Value: object}.Get("metadata").Map())
	metadata["uid"] = idPrefix + strconv.Itoa(index)
	if metadata["namespace"] == nil {
		metadata["namespace"] = noNamespace
	}
	object = maps.Clone(object)
	object["metadata"] = metadata
	return object
}

// forProgram is built anew, so that the program gets nothing that was not looked at.
func (p *Classic) forProgram() map[string]any {
	var rules []any
	for _, r := range p.Rules {
		if r.Needs == "" {
			rules = append(rules, r.forProgram())
		}
	}
	rules = append(rules, map[string]any{
		"name":     "preadmit-probe",
		"match":    map[string]any{"any": []any{map[string]any{"resources": map[string]any{"kinds": []any{probeKind}}}}},
		"validate": map[string]any{"deny": map[string]any{}},
	})
	metadata, spec := map[string]any{"name": p.Name, "namespace": p.Namespace}, map[string]any{"background": false, "rules": rules}
	if p.controllers != "" {
		metadata["annotations"] = map[string]any{controllersAnnotation: p.controllers}
	}
	if order := p.spec.Get("applyRules"); order.IsSet() {
		spec["applyRules"] = order.Value
	}
	return map[string]any{"apiVersion": classicGroup + "/v1", "kind": p.Kind.Kind, "metadata": metadata, "spec": spec}
}
