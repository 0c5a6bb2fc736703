package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/command/initialize/jobs"
	"github.com/preadmit/preadmit/internal/testenv"
)

// forge is a mock of the comment APIs of GitHub and GitLab. Only the token "write" may write, and its account has the ID 7.
type forge struct {
	url      string
	comments []forgeComment
	lists    int
}

type forgeComment struct {
	ID     int          `json:"id"`
	Body   string       `json:"body"`
	User   forgeAccount `json:"user"`
	Author forgeAccount `json:"author"`
}

type forgeAccount struct {
	ID   int    `json:"id"`
	Type string `json:"type"`
}

var forgeBot = forgeAccount{7, "Bot"}

const othersComments = 120

// newForge starts with more than a page of comments: the bot's for another job, and a person's that copy the marker.
func newForge(t *testing.T) *forge {
	testenv.Program(t, "curl")
	testenv.Program(t, "jq")
	f, routes := &forge{}, http.NewServeMux()
	for range othersComments / 2 {
		f.add(forgeAccount{1, "User"}, "<!-- preadmit: plan -->\nA copy")
		f.add(forgeBot, "Another job, which quotes <!-- preadmit: plan -->")
	}
	const gitHub, gitLab = " /repos/shop/ops/issues/", " /v4/projects/3/merge_requests/5/notes"
	for _, route := range []string{"GET" + gitHub + "5/comments", "GET" + gitLab} {
		routes.HandleFunc(route, f.list)
	}
	for _, route := range []string{"POST" + gitHub + "5/comments", "PATCH" + gitHub + "comments/{id}", "POST" + gitLab, "PUT" + gitLab + "/{id}"} {
		routes.HandleFunc(route, f.write)
	}
	routes.HandleFunc("GET /v4/user", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(forgeBot) })
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *forge) add(by forgeAccount, body string) {
	f.comments = append(f.comments, forgeComment{len(f.comments), body, by, by})
}

func (f *forge) list(w http.ResponseWriter, r *http.Request) {
	// A script that asks without end fails, and does not hang the test.
	if f.lists++; f.lists > 50 {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	_ = json.NewEncoder(w).Encode(f.comments[min((page-1)*100, len(f.comments)):min(page*100, len(f.comments))])
}

func (f *forge) write(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer write" && r.Header.Get("Private-Token") != "write" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	sent := forgeComment{Body: r.FormValue("body")}
	if sent.Body == "" {
		_ = json.NewDecoder(r.Body).Decode(&sent)
	}
	if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		f.comments[id].Body = sent.Body
	} else {
		f.add(forgeBot, sent.Body)
	}
}

// hasOne checks that the job has exactly one comment, and has left the others alone.
func (f *forge) hasOne(t *testing.T, parts ...string) {
	t.Helper()
	isOwn := func(c forgeComment) bool { return strings.Contains(c.Body, "## preadmit") }
	if len(f.comments) != othersComments+1 || slices.IndexFunc(f.comments, isOwn) != othersComments {
		t.Fatalf("of %d comments, number %d is the report", len(f.comments), slices.IndexFunc(f.comments, isOwn))
	}
	expectParts(t, f.comments[othersComments].Body, parts...)
}

// The target branch's name is text that a shell must not run.
const oddBranch = "live$(false)'\""

// newPullRequest has an app that is pinned to a tag, and a remote that cannot be reached, as in a private repository.
func newPullRequest(t *testing.T) *checkout {
	c := newCheckout(t, testenv.Tree{
		"root.yaml": application("web", "web") + application("pinned", "web, targetRevision: v1"), "web/a.yaml": claim("data", "2Gi", ""),
	})
	c.git("tag", "v1")
	c.git("update-ref", "refs/remotes/origin/"+oddBranch, "HEAD")
	c.env = append(c.env, "GIT_ALLOW_PROTOCOL=file")
	return c
}

type actionStep struct {
	ID, Run, Uses, If string
	Env, With         map[string]string
}

func actionSteps(t *testing.T) []actionStep {
	var action struct{ Runs struct{ Steps []actionStep } }
	if err := yaml.Unmarshal([]byte(textOf(t, testenv.Root("action.yml"))), &action); err != nil {
		t.Fatal(err)
	}
	return action.Runs.Steps
}

// runAction runs the action's scripts with the variables that action.yml gives them. It returns the exit code and the runner's folder.
func runAction(c *checkout, f *forge, token, args, target string) (code int, temp string) {
	t := c.t
	temp = t.TempDir()
	values := []string{
		"${{ inputs.args }}", args, "${{ inputs.comment }}", "true", "${{ inputs.name }}", "plan", "${{ inputs.token }}", token,
		"${{ runner.temp }}", temp, "${{ github.event.pull_request.number }}", "5", "${{ steps.upload.outputs.artifact-url }}", "https://example.com/9",
	}
	for _, step := range actionSteps(t) {
		// The tests have built the binary.
		if step.Run == "" || step.ID == "source" || strings.Contains(step.Run, "go build") {
			continue
		}
		env := append(slices.Clone(c.env), "GITHUB_ACTION_PATH="+testenv.Root(), "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output",
			"GITHUB_STEP_SUMMARY="+temp+"/summary", "GITHUB_API_URL="+f.url, "GITHUB_REPOSITORY=shop/ops", "GITHUB_BASE_REF="+target, "GITHUB_EVENT_NAME=pull_request")
		for name, value := range step.Env {
			env = append(env, name+"="+strings.NewReplacer(values...).Replace(value))
		}
		code = call{program: "bash", args: []string{"-eo", "pipefail", "-c", step.Run}, dir: c.dir, env: env}.run(t).code
		if code != 0 {
			break
		}
		for line := range strings.Lines(textOf(t, temp+"/output")) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			values = append(values, "${{ steps.plan.outputs."+name+" }}", value)
		}
	}
	return code, temp
}

func TestTheActionKeepsOneComment(t *testing.T) {
	c, f := newPullRequest(t), newForge(t)
	for _, run := range []struct {
		size, token, args, target string
		code                      int
		comment, summary          string
	}{
		{"3Gi", "write", "", oddBranch, 0, "preadmit passed", "+      storage: 3Gi"},
		{"1Gi", "write", "--fail-on\nwarning --skip-app *x;$(false)", oddBranch, 1, "preadmit failed: 1 error", "[The full report](https://example.com/9)"},
		// A fork's token leaves the comment as it is.
		{"3Gi", "read", "", oddBranch, 0, "preadmit failed", "preadmit passed"},
		{"3Gi", "write", "", "not-fetched", 2, "could not run", "could not run"},
	} {
		c.change(testenv.Tree{"web/a.yaml": claim("data", run.size, "")})
		code, temp := runAction(c, f, run.token, run.args, run.target)
		if code != run.code {
			t.Errorf("%v: exit %d", run, code)
		}
		f.hasOne(t, run.comment)
		expectParts(t, textOf(t, temp+"/summary"), run.summary)
		if code != 2 {
			expectParts(t, textOf(t, temp+"/preadmit/report/report.html"), "<!DOCTYPE html>", run.size)
		}
	}
}

// actionlint reads only workflows, so it gets the action's steps as one.
func TestTheActionsStepsAreValid(t *testing.T) {
	head, steps, _ := strings.Cut(textOf(t, testenv.Root("action.yml")), "runs:\n  using: composite\n")
	var action struct{ Inputs map[string]json.RawMessage }
	if err := yaml.Unmarshal([]byte(head), &action); err != nil {
		t.Fatal(err)
	}
	workflow := "on:\n  workflow_call:\n    inputs:\n"
	for name := range action.Inputs {
		workflow += fmt.Sprintf("      %s: {type: string}\n", name)
	}
	workflow += "jobs:\n action:\n  runs-on: ubuntu-latest\n" + steps
	if got := (call{program: testenv.Program(t, "actionlint"), args: []string{"-"}, stdin: workflow}).run(t); got.code != 0 {
		t.Error(got.stdout, got.stderr)
	}
	for _, step := range actionSteps(t) {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("a value is pasted into the command %s", step.Run)
		}
	}
}

func TestTheActionsCacheKeyFollowsItsSource(t *testing.T) {
	keyOf := func(code string) string {
		dir, output := testenv.Tree{"go.mod": "module a\n\ngo 1.26.0\n", "a b/main.go": code}.Write(t), filepath.Join(t.TempDir(), "output")
		env := []string{"GITHUB_ACTION_PATH=" + dir, "GITHUB_OUTPUT=" + output, "GITHUB_PATH=" + os.DevNull, "RUNNER_TEMP=" + dir}
		call{program: testenv.Root("action", "source.sh"), env: env}.succeed(t)
		return textOf(t, output)
	}
	if first, again := keyOf("a"), keyOf("a"); first != again || first == keyOf("b") || !strings.HasSuffix(first, "\ngo=1.26.0\n") {
		t.Errorf("the outputs are %q and %q", first, again)
	}
}

func TestTheGitLabJobKeepsOneComment(t *testing.T) {
	var pipeline struct{ Preadmit struct{ Script []string } }
	if err := yaml.Unmarshal([]byte(jobs.GitLab()), &pipeline); err != nil {
		t.Fatal(err)
	}
	c, f := newPullRequest(t), newForge(t)
	// This stands for the cached binary.
	c.change(testenv.Tree{".preadmit-ci/bin/other": "a"})
	if err := os.Symlink(binary, filepath.Join(c.dir, ".preadmit-ci", "bin", "preadmit")); err != nil {
		t.Fatal(err)
	}
	for _, run := range []struct {
		size, token string
		code        int
		comment     string
	}{{"3Gi", "write", 0, "+      storage: 3Gi"}, {"1Gi", "write", 1, "preadmit failed"}, {"3Gi", "read", 0, "preadmit failed"}, {"4Gi", "", 0, "preadmit failed"}} {
		c.change(testenv.Tree{"web/a.yaml": claim("data", run.size, "")})
		env := append(slices.Clone(c.env), "CI_PROJECT_DIR="+c.dir, "CI_API_V4_URL="+f.url+"/v4", "PREADMIT_TOKEN="+run.token, "CI_MERGE_REQUEST_IID=5",
			"CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+strings.TrimSpace(c.git("rev-parse", "HEAD")))
		got := call{program: "bash", args: []string{"-eo", "pipefail", "-c", strings.Join(pipeline.Preadmit.Script, "\n")}, dir: c.dir, env: env}.run(t)
		if got.code != run.code || strings.Contains(got.stdout, "No comment") != (run.token != "write") {
			t.Errorf("%v: %v", run, got)
		}
		f.hasOne(t, run.comment)
		expectParts(t, textOf(t, filepath.Join(c.dir, ".preadmit-ci", "report.html")), run.size)
	}
}

// pre-commit builds its hook with "go install ./...".
func TestTheModuleHasOneProgram(t *testing.T) {
	got := call{program: "go", args: []string{"list", "-find", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./..."}}.succeed(t)
	if programs := strings.Fields(got.stdout); len(programs) != 1 {
		t.Errorf("the programs are %q; a tool needs a build tag", programs)
	}
}
