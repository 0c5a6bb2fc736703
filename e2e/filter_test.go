package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestFilterAddsOnlyTheRelabelActions(t *testing.T) {
	input := textOf(t, testenv.Shared(t, "corpus", "grafana-agent-operator.yaml"))
	got := call{args: []string{"--only", "server/defaults"}, stdin: input}.succeed(t).stdout
	added := 0
	for line := range strings.Lines(got) {
		var untouched bool
		input, untouched = strings.CutPrefix(input, line)
		if untouched {
			continue
		}
		added++
		if strings.TrimSpace(line) != "action: replace" {
			t.Fatalf("the line %q is new", line)
		}
	}
	if added != 4 || input != "" {
		t.Errorf("%d lines were added and %q is missing", added, input)
	}
}

func TestFilterRefusesTheRefuseCases(t *testing.T) {
	paths := testenv.Glob(t, filepath.Join(testenv.Shared(t, "cases", "refuse"), "*.yaml"))
	for _, path := range paths {
		input := textOf(t, path)
		named, _, _ := strings.Cut(strings.TrimPrefix(input, "# error names: "), "\n")
		got := call{args: []string{"--schemas", testenv.Shared(t, "crds")}, stdin: input}.run(t)
		if got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, named) {
			t.Errorf("%s must name %s: %+v", path, named, got)
		}
	}
}

func TestFilterExitCodes(t *testing.T) {
	good := textOf(t, testenv.Root("examples/app.yaml"))
	for name, c := range map[string]struct {
		call
		code int
		says string
	}{
		"broken YAML":           {call{stdin: good + "---\na: b: c\n"}, 1, "line 30: invalid YAML"},
		"a refused object":      {call{stdin: good + portlessService}, 1, "Service hollow: spec.ports: Required value"},
		"input over the limit":  {call{stdin: good, args: []string{"--max-size", "100"}}, 1, "larger than the limit of 100"},
		"a misspelled rule":     {call{stdin: good, args: []string{"--disable", "server/default"}}, 2, `did you mean "server/defaults"?`},
		"a bad version":         {call{stdin: good, args: []string{"--kube-version", "latest"}}, 2, "not a Kubernetes version"},
		"schemas that are gone": {call{stdin: good, args: []string{"--schemas", "nowhere"}}, 2, "nowhere"},
	} {
		if got := c.run(t); got.code != c.code || got.stdout != "" || !strings.Contains(got.stderr, c.says) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	got := call{stdin: good + portlessService, args: []string{"--on-error", "warn"}}.succeed(t)
	expectParts(t, got.stdout, "action: replace", portlessService)
	expectParts(t, got.stderr, "error: ", "spec.ports: Required value")
}

func TestFilterStopsHostileInputUnderAMemoryLimit(t *testing.T) {
	const head = `printf 'apiVersion: v1\nkind: A\n'; `
	for name, c := range map[string]struct{ producer, says string }{
		"endless text":       {"yes 'a: b'", "larger than the limit of 256Mi"},
		"endless zeros":      {"cat /dev/zero", "larger than the limit of 256Mi"},
		"binary data":        {"head -c 99999 " + binary, "binary data"},
		"deep nesting":       {head + "printf 'a: '; yes '[' | head -n 100000 | tr -d '\\n'", "deeper than the limit of 1000"},
		"one huge list":      {head + "echo a:; yes -- '- 1' | head -n 30000000", "lines and values"},
		"one huge value":     {head + "printf 'a: '; head -c 250000000 /dev/zero | tr '\\0' x", "32 MiB"},
		"many heavy objects": {`yes -- "$(printf -- '---\napiVersion: v1\nkind: Service\nx:\n'; yes -- '- a: 1' | head -n 10000)" | head -n 5002000`, "MiB of memory"},
		"many objects":       {"yes '{}' | head -n 30000000", "more than the limit of 200000 objects"},
		"an alias cycle":     {head + "echo 'a: &a [*a]'", "alias cycle"},
	} {
		got := call{program: "bash", args: []string{"-c", "{ " + c.producer + "; } 2>/dev/null | (ulimit -v 3000000; exec preadmit)"}}.run(t)
		if got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, c.says) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: exit %d: %.300s", name, got.code, got.stderr)
		}
	}
}

func TestFilterFailsWhenItsOutputDoes(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		testenv.Missing(t, "/dev/full")
	}
	got := call{program: "bash", args: []string{"-c", "preadmit < examples/app.yaml > /dev/full"}}.run(t)
	if got.code != 2 || !strings.Contains(got.stderr, "no space left") {
		t.Errorf("a full disk gives %+v", got)
	}

	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cmd := exec.Command(binary)
	cmd.Stdin, cmd.Stdout = strings.NewReader(textOf(t, testenv.Root("examples/app.yaml"))), writer
	if err := cmd.Run(); err == nil {
		t.Error("a closed pipe gives exit 0")
	}
}

func TestFilterWritesNothingAfterASignal(t *testing.T) {
	var stdout strings.Builder
	cmd := exec.Command(binary)
	cmd.Stdout = &stdout
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the write ends only once the program is reading.
	if _, err := stdin.Write([]byte(strings.Repeat("# waiting\n", 100_000))); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 2 || stdout.Len() > 0 {
		t.Errorf("%v, with %d bytes of output", cmd.ProcessState, stdout.Len())
	}
}
