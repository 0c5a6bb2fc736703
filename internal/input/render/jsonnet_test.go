package render

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
)

func TestJsonnetSource(t *testing.T) {
	t.Chdir(tree{
		"app/sub/main.jsonnet": `function(n, s) [{kind: "A", data: [n, s, std.extVar("e"), import "lib.libsonnet", import "own.libsonnet", 0.1, "on"]}]`,
		"app/one.jsonnet":      `{kind: "B"}`, "app/own.libsonnet": `"own"`, "first/lib.libsonnet": `"first"`, "last/lib.libsonnet": `"last"`,
	}.Write(t))
	const source = "directory: {recurse: true, jsonnet: {libs: [first, /last], extVars: [{name: e, value: $ARGOCD_APP_NAME}], tlas: [{name: 'n', value: 1+2, code: true}, {name: s, value: '4'}]}}"
	const want = `--- # Source: one.jsonnet kind: B --- # Source: sub/main.jsonnet data: - 3 - "4" - web - last - own - 0.1 - "on" kind: A`
	defer worker.SetAvailable(true)
	for _, inWorker := range []bool{true, false} {
		worker.SetAvailable(inWorker)
		if got, err := renderSource(t, source, argosource.Build{AppName: "web", Root: "."}); err != nil || strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("got %v\n%s", err, got)
		}
	}
	wantAll(t, rendered(t, "app/one.jsonnet", Options{}), "kind: B")
}

func TestJsonnetFaults(t *testing.T) {
	for code, want := range map[string]string{
		`importstr "../secret"`:           "secret: this path leads outside",
		`import "gone.libsonnet"`:         `the import "gone.libsonnet" is neither`,
		`import "broken.libsonnet"`:       "broken.libsonnet:2",
		`{a: 1 "hunter2"}`:                "a.jsonnet:1: jsonnet: Expected a comma",
		"\n{a: nothing}":                  "a.jsonnet:2: jsonnet: Unknown variable: nothing",
		`{a: std.parseInt("hunter2")}`:    "a.jsonnet:1: jsonnet: … is not a base 10 integer",
		`{a: error "set a host"}`:         "a.jsonnet:1: jsonnet: set a host",
		`assert false : "set a host"; {}`: "jsonnet: set a host",
		`std.extVar("e")`:                 "Undefined external variable: e",
		`local f(x) = 1 + f(x); f(1)`:     "max stack frames exceeded",
		`std.trace("hunter2", [1])`:       "must give an object with a kind",
		`std.repeat("x", 2000)`:           "larger than the limit",
	} {
		t.Chdir(tree{"app/a.jsonnet": code, "app/broken.libsonnet": "{\na: }", "secret": "hunter2"}.Write(t))
		_, err := Render(t.Context(), "app", Options{Root: "app", MaxSize: 1000})
		if !isInputError(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", code, err, want)
		}
	}
}

func TestEndlessJsonnetIsStopped(t *testing.T) {
	dir := tree{"a.jsonnet": "local f(n) = if n == 0 then 0 else f(n - 1) + f(n - 1); f(99)"}.Write(t)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	// Render would return without waiting for the worker to end.
	if _, err := jsonnet.Render(ctx, dir, dir+"/a.jsonnet", jsonnet.Options{}, renderer.Env{MaxSize: 1000}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
