package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/redact"
)

// setting is an entry of Git's configuration.
type setting struct{ key, value string }

// repository runs the user's git in a folder.
type repository struct {
	dir string
	// isScratch marks a bare repository of our own. Only these may use the network.
	isScratch bool
	settings  []setting
}

// repositoryVariables point git at another repository than dir's. Git sets them for its hooks.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_SHALLOW_FILE",
}

// command runs no hook, never prompts, and takes nothing from the environment that would point it at another repository.
func (r repository) command(args ...string) program.Command {
	fixed := []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "protocol.ext.allow=never",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
		// Git reports the progress of a download only if it keeps the pack.
		"-c", "fetch.unpackLimit=1",
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	env = append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	if r.isScratch {
		env = append(env, "GIT_DIR="+r.dir)
	} else {
		// A partial clone would otherwise fetch missing files into the user's .git.
		env = append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	}
	// Settings may hold a token, which other users could read among the arguments.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range r.settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	env = append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return program.Command{Name: "git", Args: append(fixed, args...), Dir: r.dir, Env: env, MaxOutput: maxGitOutput}
}

const maxGitOutput = 256 << 20

// run returns git's output without its final newline.
func (r repository) run(ctx context.Context, args ...string) (string, error) {
	return gitOutput(ctx, r.command(args...))
}

func gitOutput(ctx context.Context, git program.Command) (string, error) {
	output, err := git.Output(ctx)
	if err == nil {
		return strings.TrimSuffix(string(output), "\n"), nil
	}
	if exit, failed := errors.AsType[*program.ExitError](err); failed {
		return "", errors.New(cmp.Or(gitMessage(exit.Stderr), "git: "+err.Error()))
	}
	return "", cmp.Or(context.Cause(ctx), fmt.Errorf("running git: %w", err))
}

// gitMessage keeps the last lines of git's output that are not progress or general advice.
func gitMessage(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "Please make sure") {
			break
		}
		if line != "" && !strings.Contains(line, "\r") && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, strings.TrimPrefix(line, "fatal: "))
		}
	}
	return redact.Line(redact.Address(strings.Join(lines[max(0, len(lines)-3):], "; ")))
}

// config returns the settings whose keys match. Git fails when there are none.
func (r repository) config(ctx context.Context, pattern string, options ...string) []setting {
	output, _ := r.run(ctx, slices.Concat([]string{"config", "-z"}, options, []string{"--get-regexp", pattern})...)
	var settings []setting
	for entry := range strings.SplitSeq(output, "\x00") {
		if key, value, hasValue := strings.Cut(entry, "\n"); hasValue {
			settings = append(settings, setting{key, value})
		}
	}
	return settings
}

// commitOf returns the commit that a revision names here, or "".
func (r repository) commitOf(ctx context.Context, revision string) string {
	if strings.HasPrefix(revision, "-") {
		return ""
	}
	commit, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if !isCommit(commit) {
		return ""
	}
	return commit
}
