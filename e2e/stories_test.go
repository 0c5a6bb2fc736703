package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/internal/testenv"
)

// TestStories plays each archive in testdata/stories, whose README describes the format.
func TestStories(t *testing.T) {
	for _, path := range testenv.Glob(t, "testdata/stories/*/*.txtar") {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			newStory(t, archive.Files).play(string(archive.Comment))
		})
	}
}

// story is a Git repository in which a script runs.
type story struct {
	t     *testing.T
	files []txtar.File
	dir   string
	env   []string
}

func newStory(t *testing.T, files []txtar.File) story {
	testenv.Program(t, "git")
	work := t.TempDir()
	s := story{t: t, files: files, dir: t.TempDir(), env: []string{
		"WORK=" + work,
		"XDG_CACHE_HOME=" + filepath.Join(work, "cache"),
		"CRDS=" + testenv.Root("conformance", "testdata", "crds"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=example", "GIT_COMMITTER_NAME=example", "EMAIL=dev@example.com",
	}}
	s.must("git init -qb main && git remote add origin https://git.example.com/ops.git")
	for _, file := range files {
		if !strings.HasPrefix(file.Name, "@") {
			s.write(file.Name, file.Data)
		}
	}
	s.commit()
	return s
}

func (s story) play(script string) {
	steps := slices.DeleteFunc(strings.Split(script, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "#")
	})
	var command string
	var last outcome
	for i, step := range steps {
		word, rest, _ := strings.Cut(step, " ")
		holds := true
		switch word {
		case "$":
			command, last = rest, s.shell(rest)
			statesExit := i+1 < len(steps) && strings.HasPrefix(steps[i+1], "exit ")
			holds = statesExit || last.code == 0
		case "exit":
			holds = slices.Contains(strings.Fields(rest), strconv.Itoa(last.code))
		case "says", "never":
			holds = regexp.MustCompile("(?im)"+rest).MatchString(last.stdout) == (word == "says")
		case "needs":
			testenv.Program(s.t, rest)
		case "use":
			s.use(rest)
		case "commit":
			s.commit()
		default:
			s.t.Fatalf("unknown step: %s", step)
		}
		if !holds {
			s.t.Fatalf("this step does not hold: %s\n$ %s\n%sexit %d", step, command, last.stdout, last.code)
		}
	}
}

// shell gives both of the command's streams as stdout.
func (s story) shell(command string) outcome {
	args := []string{"-o", "pipefail", "-c", "exec 2>&1; " + command}
	return call{program: "bash", args: args, dir: s.dir, env: s.env}.run(s.t)
}

func (s story) must(command string) {
	if got := s.shell(command); got.code != 0 {
		s.t.Fatalf("%s: %s", command, got.stdout)
	}
}

func (s story) commit() { s.must("git add -A && git commit -q --allow-empty -m next") }

func (s story) use(set string) {
	written := 0
	for _, file := range s.files {
		if name, isInSet := strings.CutPrefix(file.Name, "@"+set+"/"); isInSet {
			s.write(name, file.Data)
			written++
		}
	}
	if written == 0 {
		s.t.Fatalf("the story has no set %q", set)
	}
	s.must("git add -A")
}

func (s story) write(name string, content []byte) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		s.t.Fatal(err)
	}
}
