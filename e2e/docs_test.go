package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// TestDocs runs the commands that README.md and docs/*.md show.
//
// A block fenced as "console" is run. Words after "console" name the programs that it needs, as in
// "console helm kustomize". In such a block:
//   - "$ " opens a bash command, and a final backslash continues it. "go run ." stands for the binary.
//   - The command must exit 0, or N if it ends in the comment "# exit N".
//   - The lines below it are its standard output and error together. "..." alone on a line stands for
//     any number of lines, and within a line for any text. With no lines, the output is not compared.
//
// Each page runs in a scratch folder of its own, with copies of examples/, deploy/ and docs/.
//
// A block fenced as "sh" is for what needs a cluster, the network or the reader's own files. It is
// not run, but each call of preadmit in it must name a command and flags that exist.
func TestDocs(t *testing.T) {
	pages := testenv.Glob(t, testenv.Root("docs", "*.md"))
	readme := testenv.Glob(t, testenv.Root("README.md"))
	for _, page := range append(readme, pages...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := copyOfSamples(t)
			for _, block := range fencedBlocks(t, page) {
				switch block.language {
				case "console":
					t.Run("line "+strconv.Itoa(block.line), func(t *testing.T) { runSession(t, dir, block) })
				case "sh":
					checkCalls(t, block)
				}
			}
		})
	}
}

func copyOfSamples(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"examples", "deploy", "docs"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(testenv.Root(name))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

type fencedBlock struct {
	language string
	programs []string
	line     int
	text     string
}

func fencedBlocks(t *testing.T, page string) []fencedBlock {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var blocks []fencedBlock
	var open *fencedBlock
	indent := ""
	for i, line := range strings.Split(string(text), "\n") {
		info, isFence := strings.CutPrefix(strings.TrimLeft(line, " "), "```")
		switch {
		case isFence && open == nil:
			language, programs, _ := strings.Cut(info, " ")
			open = &fencedBlock{language: language, programs: strings.Fields(programs), line: i + 1}
			indent, _, _ = strings.Cut(line, "`")
		case isFence:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent) + "\n"
		}
	}
	return blocks
}

func runSession(t *testing.T, dir string, block fencedBlock) {
	for _, program := range append(block.programs, "bash") {
		testenv.Program(t, program)
	}
	steps := strings.Split("\n"+block.text, "\n$ ")
	if steps[0] != "" {
		t.Fatal(`a console block must open with "$ "`)
	}
	for _, step := range steps[1:] {
		command := regexp.MustCompile(`^(.*\\\n)*.*`).FindString(step)
		shown := strings.Trim(step[len(command):], "\n")
		code := 0
		if match := regexp.MustCompile(`# exit (\d+)$`).FindStringSubmatch(command); match != nil {
			code, _ = strconv.Atoi(match[1])
		}
		script := "exec 2>&1\n" + strings.ReplaceAll(command, "go run .", "preadmit")
		got := call{program: "bash", args: []string{"-o", "pipefail", "-c", script}, dir: dir}.run(t)
		if got.code != code {
			t.Fatalf("%s: exit %d, want %d\n%s", command, got.code, code, got.stdout)
		}
		if shown != "" && !outputPattern(shown).MatchString(withoutTrailingSpace(got.stdout)) {
			t.Errorf("%s printed\n%s\nbut the page shows\n%s", command, got.stdout, shown)
		}
	}
}

func withoutTrailingSpace(text string) string {
	return regexp.MustCompile(`(?m)[ \t]+$`).ReplaceAllString(strings.Trim(text, "\n"), "") + "\n"
}

func outputPattern(shown string) *regexp.Regexp {
	pattern := ""
	for line := range strings.Lines(withoutTrailingSpace(shown)) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile("^" + pattern + "$")
}

// checkCalls relies on flags being read in order, so that a wrong one fails before --help is reached.
func checkCalls(t *testing.T, block fencedBlock) {
	calls := regexp.MustCompile(`(?m)(?:^|\| |&& )(?:preadmit|\./preadmit|go run \.) ([^|<>#;&\n]*)`)
	for _, match := range calls.FindAllStringSubmatch(strings.ReplaceAll(block.text, "\\\n", " "), -1) {
		own, _, _ := strings.Cut(match[1], " -- ")
		args := strings.Fields(strings.NewReplacer(`'`, "", `"`, "").Replace(own))
		if got := (call{args: append(args, "--help")}).run(t); got.code != 0 {
			t.Errorf("line %d: preadmit %s: %s", block.line, match[1], got.stderr)
		}
	}
}
