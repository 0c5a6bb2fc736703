package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argocdtest"
	"github.com/preadmit/preadmit/internal/testenv"
)

const repoURL = argocdtest.RepoURL

// checkout is a Git repository whose remote is repoURL, with a cache of its own.
type checkout struct {
	t   *testing.T
	dir string
	env []string
}

func newCheckout(t *testing.T, files testenv.Tree) *checkout {
	c := &checkout{t: t, dir: files.Write(t), env: []string{"XDG_CACHE_HOME=" + t.TempDir(), "GIT_CONFIG_GLOBAL=" + os.DevNull}}
	c.git("init", "--quiet", "--initial-branch", "main")
	c.git("remote", "add", "origin", "git@git.example.com:shop")
	c.git("add", "--all")
	c.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Start")
	return c
}

func (c *checkout) git(args ...string) string {
	c.t.Helper()
	return call{program: "git", args: args, dir: c.dir, env: c.env}.succeed(c.t).stdout
}

// change writes files into the working tree, and removes those with no content.
func (c *checkout) change(files testenv.Tree) {
	c.t.Helper()
	for name, text := range files {
		path := filepath.Join(c.dir, name)
		err := os.RemoveAll(path)
		if text != "" && err == nil {
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *checkout) run(args string) outcome {
	c.t.Helper()
	return call{args: strings.Fields(args), dir: c.dir, env: c.env}.run(c.t)
}

type planReport struct {
	Apps []struct {
		Name, Environment, Fate string
		Changes                 []struct {
			Action string
			Object struct{ Name string }
		}
	}
}

// report also checks the JSON against its schema.
func (c *checkout) report(args string) (report planReport) {
	c.t.Helper()
	got := c.run(args + " --output json")
	schema, err := jsonschema.NewCompiler().Compile(testenv.Root("docs", "report.schema.json"))
	if err != nil {
		c.t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(got.stdout))
	if err == nil {
		err = schema.Validate(document)
	}
	if err != nil || json.Unmarshal([]byte(got.stdout), &report) != nil {
		c.t.Fatalf("%v\n%s%s", err, got.stdout, got.stderr)
	}
	return report
}

// hasApps checks the names of a plan's apps, each after its environment's.
func (c *checkout) hasApps(args, want string) {
	c.t.Helper()
	var names []string
	for _, app := range c.report(args).Apps {
		if app.Name != "" {
			names = append(names, strings.TrimPrefix(app.Environment+"/"+app.Name, "/"))
		}
	}
	if got := strings.Join(names, " "); got != want {
		c.t.Errorf("%s gives the apps %q, and not %q", args, got, want)
	}
}

var application, parent, object = argocdtest.Application, argocdtest.Parent, argocdtest.Object

func chartFile(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }
