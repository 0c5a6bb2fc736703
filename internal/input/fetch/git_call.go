package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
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

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	fixed := []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "protocol.ext.allow=never",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
		// Git reports the progress of a download only if it keeps the pack.
		"-c", "fetch.unpackLimit=1",
	}
	cmd := exec.CommandContext(ctx, "git", append(fixed, args...)...)
	cmd.Dir, cmd.WaitDelay = r.dir, 2*time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	if r.isScratch {
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.dir)
	} else {
		// A partial clone would otherwise fetch missing files into the user's .git.
		cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	}
	// Settings may hold a token, which other users could read among the arguments.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range r.settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	detach(cmd)
	return cmd
}

// run returns git's output without its final newline.
func (r repository) run(ctx context.Context, args ...string) (string, error) {
	return r.runWatched(ctx, func() {}, args...)
}

// runWatched calls onOutput whenever git writes something.
func (r repository) runWatched(ctx context.Context, onOutput func(), args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdout = &watchedWriter{&stdout, maxGitOutput, onOutput}
	cmd.Stderr = &watchedWriter{&stderr, maxGitOutput, onOutput}
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	// An ssh master that stays behind holds the pipes open after git has succeeded.
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSuffix(stdout.String(), "\n"), nil
	case is[*exec.ExitError](err):
		return "", errors.New(cmp.Or(gitMessage(stderr.String()), "git: "+err.Error()))
	}
	return "", fmt.Errorf("running git: %w", err)
}

const maxGitOutput = 256 << 20

var errTooMuchOutput = errors.New("too much output")

// watchedWriter passes on a limited number of bytes, and tells of each write.
type watchedWriter struct {
	to      io.Writer
	left    int64
	onWrite func()
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	if w.left -= int64(len(data)); w.left < 0 {
		return 0, errTooMuchOutput
	}
	w.onWrite()
	return w.to.Write(data)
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
	return printable(Redact(strings.Join(lines[max(0, len(lines)-3):], "; ")))
}

// printable shortens a server's words and takes out what a terminal would act on.
func printable(text string) string {
	return fmt.Sprintf("%.500s", strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return -1
		}
		return r
	}, text))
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
