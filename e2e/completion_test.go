package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/testenv"
)

// bashCompletion returns the script of the package bash-completion, which the one for bash needs.
func bashCompletion(t *testing.T) string {
	for _, dir := range append(filepath.SplitList(os.Getenv("XDG_DATA_DIRS")), "/usr/share") {
		if path := filepath.Join(dir, "bash-completion", "bash_completion"); paths.IsFile(path) {
			return path
		}
	}
	testenv.Missing(t, "bash-completion")
	return ""
}

// completers print, a line each, what a shell offers at the end of the command line in $LINE.
var completers = map[string]string{
	"bash": `source "$LIBRARY"; source <(preadmit completion bash)
COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_TYPE=37
read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
__start_preadmit; printf '%s\n' "${COMPREPLY[@]}"`,
	// zsh completes only inside its line editor, so the two functions that need one are replaced.
	"zsh": `compdef() { :; }; _describe() { print -l ${completions%%:*}; }; source <(preadmit completion zsh)
words=("${(@s: :)LINE}"); CURRENT=$#words; _preadmit`,
	"fish": `preadmit completion fish | source; complete --do-complete "$LINE"`,
}

func TestShellsComplete(t *testing.T) {
	for shell, script := range completers {
		t.Run(shell, func(t *testing.T) {
			program, library := testenv.Program(t, shell), ""
			if shell == "bash" {
				library = bashCompletion(t)
			}
			for line, want := range map[string]string{
				"preadmit che":                           "check",
				"preadmit check --fail-on ":              "warning",
				"preadmit check --disable server/defaul": "server/defaults",
			} {
				got := call{program: program, args: []string{"-c", script}, env: []string{"LINE=" + line, "LIBRARY=" + library}}.run(t)
				if !slices.Contains(strings.Fields(got.stdout), want) {
					t.Errorf("%q does not offer %s:\n%s%s", line, want, got.stdout, got.stderr)
				}
			}
		})
	}
}

func TestWhatCompletes(t *testing.T) {
	// The last line of an answer tells the shell whether to offer paths.
	const paths, noPaths = ":0", ":4"
	for line, want := range map[string]string{
		"pl":                                     "plan " + noPaths,
		"--on-e":                                 "--on-error " + noPaths,
		"plan --offl":                            "--offline " + noPaths,
		"snapshot --offl":                        noPaths,
		"check --only a --onl":                   "--only " + noPaths,
		"check --color=":                         "auto always never " + noPaths,
		"check --on-error wrong --apply ":        "client server " + noPaths,
		"render --load-restrictor ":              "LoadRestrictionsRootOnly LoadRestrictionsNone " + noPaths,
		"--disable repair/quote,server/defaults": "repair/quote,server/defaults " + noPaths,
		"rules repair/quote":                     "repair/quote " + noPaths,
		"completion ":                            "bash zsh fish " + noPaths,
		"check --annotate ":                      paths,
		"check --schemas ":                       paths,
	} {
		args := append([]string{"completion", "--", "__complete"}, strings.Split(line, " ")...)
		var got []string
		for offer := range strings.Lines(call{args: args}.succeed(t).stdout) {
			got = append(got, strings.Fields(offer)[0])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
	if got := (call{args: []string{"completion", "csh"}}).run(t); got.code != 2 || got.stdout != "" {
		t.Errorf("an unknown shell gives %+v", got)
	}
}
