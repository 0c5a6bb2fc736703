package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestEveryCommandHasHelpWithExamplesThatParse(t *testing.T) {
	_, list, _ := strings.Cut(runLine(t, "", "--help").stdout, "Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	names := []string{""}
	for line := range strings.Lines(list) {
		names = append(names, strings.Fields(line)[0])
	}
	if len(names) < 10 {
		t.Fatalf("the help lists only %q", names)
	}
	for _, name := range names {
		got := runLine(t, "", "help "+name)
		got.shows(t, 0, "Usage:\n  preadmit "+name, "Examples:\n")
		if flag := runLine(t, "", name+" -h"); flag != got {
			t.Errorf("%s -h differs from help %s:\n%s", name, name, flag.stdout)
		}
		_, examples, _ := strings.Cut(got.stdout, "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		checkCalls(t, fencedBlock{text: regexp.MustCompile(`(?m)^ +`).ReplaceAllString(examples, "")})
	}
}

func TestASlipGetsASuggestion(t *testing.T) {
	for args, want := range map[string]string{
		"chekc":                            `did you mean "check"?`,
		"help dif":                         `did you mean "diff"?`,
		"validate":                         "the commands are init, check, plan",
		"go.mod":                           "is a path, not a command",
		"check . --ouptut json":            "did you mean --output?",
		"check . --kube 1.34":              "did you mean --kube-version?",
		"check . -fail-on warning":         "did you mean --fail-on?",
		"check . --zzz":                    "preadmit help check lists the flags",
		"check . -o sariff":                `did you mean "sarif"?`,
		"check . --disable server/defalts": `did you mean "server/defaults"?`,
		"rules defaults":                   `did you mean "server/defaults"?`,
		"fix -":                            "filters standard input",
	} {
		runLine(t, "", args).shows(t, 2, want)
	}
}

func TestEveryRuleIsExplainedWithAnExampleOnWhichItFires(t *testing.T) {
	listed := runLine(t, "", "rules")
	listed.shows(t, 0, "server/defaults ")
	for line := range strings.Lines(listed.stdout) {
		id := strings.Fields(line)[0]
		got := runLine(t, "", "rules "+id)
		got.shows(t, 0, "Why: ", "Way out: ", "Example:\n   1  ")
		if _, result, _ := strings.Cut(got.stdout, "\nResult:\n"); !strings.Contains(result, id) {
			t.Errorf("%s does not fire:\n%s", id, got.stdout)
		}
	}
	if group := runLine(t, "", "rules repair/*").stdout; !strings.Contains(group, "repair/quote") || strings.Contains(group, "server/defaults") {
		t.Errorf("repair/* lists\n%s", group)
	}
}

func TestVersionNamesTheKubernetesRange(t *testing.T) {
	for _, args := range []string{"version", "--version"} {
		if got := runLine(t, "", args); !regexp.MustCompile(`^preadmit \S+\nKubernetes 1\.\d+ to 1\.\d+\n`).MatchString(got.stdout) {
			t.Errorf("%s: %v", args, got)
		}
	}
}

func TestPreCommitHooksPassOverOtherFiles(t *testing.T) {
	var hooks []struct{ ID, Entry, Files string }
	text, err := os.ReadFile(testenv.Root(".pre-commit-hooks.yaml"))
	if err == nil {
		err = yaml.Unmarshal(text, &hooks)
	}
	if err != nil || len(hooks) != 3 {
		t.Fatalf("%d hooks: %v", len(hooks), err)
	}
	for _, hook := range hooks {
		dir := repositoryOf(t, testenv.Tree{".github/workflows/ci.yml": "on: push\n", "package.json": "{}", "a.yaml": invalidService})
		// plan is given no files.
		if hook.Files == "" {
			checkCalls(t, fencedBlock{text: hook.Entry})
			continue
		}
		args := strings.TrimPrefix(hook.Entry, "preadmit ") + " .github/workflows/ci.yml package.json"
		runLine(t, dir, args).shows(t, 0)
		runLine(t, dir, args+" a.yaml").shows(t, 1, "a.yaml:5: error")
		if !regexp.MustCompile(hook.Files).MatchString("a.yaml") {
			t.Errorf("%s is not given a.yaml", hook.ID)
		}
	}
}

func TestTheWorkflowExamplesAreValid(t *testing.T) {
	for _, name := range []string{"preadmit.yaml", "plan.yaml"} {
		path := testenv.Root("examples", "github-actions", name)
		checkCalls(t, fencedBlock{text: strings.ReplaceAll(textOf(t, path), "run: ", "\n")})
		call{program: testenv.Program(t, "actionlint"), args: []string{filepath.Clean(path)}}.succeed(t)
	}
}
