package e2e

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

var withFinalizer = []string{"namespace: argocd}\nspec", "namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}\nspec"}

func TestADiffShowsAChangeInsideALongText(t *testing.T) {
	config := func(word string) string {
		lines := strings.Repeat("    filler\n", 200)
		return object("ConfigMap", "a", "data:\n  lines: |\n"+lines+"    level "+word+"\n"+lines+"  line: "+strings.Repeat("x", 2000)+word+"-end")
	}
	c := newCheckout(t, testenv.Tree{"root.yaml": application("web", "web"), "web/a.yaml": config("info")})
	c.change(testenv.Tree{"web/a.yaml": config("debug")})
	c.run("plan --base main").shows(t, 0, "xinfo-end", "xdebug-end", "-    level info\n", "+    level debug\n")
}

func TestAnApplicationsDiffHidesWhatMayEndInASecret(t *testing.T) {
	testenv.Program(t, "helm")
	for name, helm := range map[string]string{
		"an object":   "{valuesObject: {word: 'WORD', tag: TAG, level: LEVEL}}",
		"a text":      `{values: "# a note\ntag: TAG\nword: |-\n  WORD\nlevel: LEVEL"}`,
		"a flow text": `{values: "{level: LEVEL, word: 'WORD', tag: TAG}"}`,
		"a parameter": "{parameters: [{name: word, value: 'WORD'}, {name: tag, value: TAG}, {name: level, value: LEVEL}]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := func(word, tag, level string) testenv.Tree {
				return testenv.Tree{"apps/a.yaml": application("web", "chart, helm: "+strings.NewReplacer("WORD", word, "TAG", tag, "LEVEL", level).Replace(helm))}
			}
			c := newCheckout(t, testenv.Tree{
				"root.yaml": parent("root", "apps"), "apps/a.yaml": app("old#hunter&2", "v1", "info")["apps/a.yaml"], "chart/Chart.yaml": chartFile("chart"),
				"chart/templates/a.yaml": object("Secret", "db", "stringData:\n  url: 'postgres://app:{{ urlquery .Values.word }}@db'"),
			})
			c.change(app("old#hunter&2", "v1", "debug"))
			c.run("plan --base main").shows(t, 0, "debug", "!hunter")
			c.change(app("new#hunter&2", "v2", "info"))
			for _, flags := range []string{"", "--skip-app web"} {
				c.run("plan --base main "+flags).shows(t, 0, "v2", "(secret, changed)", "!hunter")
			}
		})
	}
}

func TestANewOwnerOfAnApplicationPutsItsDataAtRisk(t *testing.T) {
	set := func(name string) string {
		return applicationSet(name, "{list: {elements: [{a: b}]}}", "web", "{name: in-cluster, namespace: web}")
	}
	web, other := application("web", "web", withFinalizer...), object("ConfigMap", "other", "")
	for name, c := range map[string]struct {
		before, after testenv.Tree
		shows         string
	}{
		"a renamed set":     {testenv.Tree{"one/a.yaml": set("old")}, testenv.Tree{"one/a.yaml": set("new")}, "0 errors, 2 warnings"},
		"a set that is cut": {testenv.Tree{"one/a.yaml": set("old")}, testenv.Tree{"one/a.yaml": web}, "0 errors, 2 warnings"},
		"another parent":    {testenv.Tree{"one/a.yaml": web}, testenv.Tree{"one/a.yaml": "", "two/a.yaml": web}, "PersistentVolumeClaim web/data: it is deleted if"},
		"another file":      {testenv.Tree{"one/a.yaml": set("old")}, testenv.Tree{"one/a.yaml": "", "one/b.yaml": set("old")}, "0 errors, 0 warnings"},
		"no finalizer":      {testenv.Tree{"one/a.yaml": application("web", "web")}, testenv.Tree{"one/a.yaml": "", "two/a.yaml": web}, "0 errors, 0 warnings"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repository := newCheckout(t, testenv.Tree{
				"root.yaml": parent("one", "one") + parent("two", "two"), "web/a.yaml": claim("data", "1Gi", ""), "one/a.yaml": c.before["one/a.yaml"],
				"one/z.yaml": other, "two/z.yaml": strings.Replace(other, "other", "another", 1),
			})
			repository.change(c.after)
			repository.run("plan root.yaml --base main").shows(t, 0, c.shows)
		})
	}
}

func TestBaseFollowsRootsThatAreRenamedOrRemoved(t *testing.T) {
	root := func(stage string) string { return application("web", "web/"+stage, withFinalizer...) }
	config := func(entries string) string { return "environments: {" + entries + "}" }
	const staging, shrinks = "staging: {roots: [staging.yaml]}", "error: PersistentVolumeClaim web/data"
	for name, c := range map[string]struct {
		config, newConfig, args string
		removes                 string
		code                    int
		shows                   string
	}{
		"a named root":             {args: "production.yaml", removes: "prod.yaml", code: 1, shows: shrinks},
		"a guessed environment":    {removes: "prod.yaml", code: 1, shows: shrinks},
		"a configured root":        {config("prod: {roots: [prod.yaml]}, " + staging), config("prod: {roots: [production.yaml]}, " + staging), "", "prod.yaml", 1, shrinks},
		"a configured environment": {config("prod: {roots: [prod.yaml]}, " + staging), config("live: {roots: [production.yaml]}, " + staging), "", "prod.yaml", 1, shrinks},
		"a first config":           {"", config("prod: {roots: [production.yaml]}, " + staging), "", "prod.yaml", 1, shrinks},
		"one that goes":            {config("prod: {roots: [prod.yaml]}, " + staging), config(staging), "", "prod.yaml", 0, "prod/web: app removed"},
		"one that is left out":     {config("prod: {roots: [prod.yaml]}, " + staging), config(staging), "", "nothing", 0, "no object changes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repository := newCheckout(t, testenv.Tree{
				"prod.yaml": root("prod"), "staging.yaml": root("staging"), ".preadmit.yaml": c.config,
				"web/prod/a.yaml": claim("data", "2Gi", ""), "web/staging/a.yaml": claim("data", "2Gi", ""),
			})
			repository.change(testenv.Tree{c.removes: "", "production.yaml": root("prod"), ".preadmit.yaml": c.newConfig, "web/prod/a.yaml": claim("data", "1Gi", "")})
			repository.run("plan --base main "+c.args).shows(t, c.code, c.shows)
		})
	}
}

func TestOneEnvironmentIsNeverJudgedAgainstAnother(t *testing.T) {
	files := testenv.Tree{}
	for stage, size := range map[string]string{"prod": "3Gi", "staging": "2Gi", "dev": "1Gi"} {
		files["web/"+stage+"/a.yaml"] = claim("data", size, "")
	}
	files["prod.yaml"], files["staging.yaml"] = application("web", "web/prod", withFinalizer...), application("web", "web/staging", withFinalizer...)
	c := newCheckout(t, files)
	c.change(testenv.Tree{"staging.yaml": "", "dev.yaml": application("web", "web/dev")})
	c.run("plan --base main").shows(t, 0, "dev/web: app added", "staging/web: app removed", "0 errors, 2 warnings")
	c.run("plan --base main dev.yaml").shows(t, 0, "web: app added", "0 errors, 0 warnings")
}

func TestABaseThatIsAheadIsNoted(t *testing.T) {
	c := newCheckout(t, testenv.Tree{"root.yaml": application("web", "web"), "web/a.yaml": object("ConfigMap", "a", "")})
	later := c.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit-tree", "-p", "HEAD", "-m", "Later", "HEAD^{tree}")
	c.run("plan --base "+later).shows(t, 0, "commits that HEAD lacks")
	c.run("plan --base main").lacks(t, "HEAD lacks")
}

func TestAChangeToABranchThatAppsTrackIsJudged(t *testing.T) {
	c := newCheckout(t, testenv.Tree{"root.yaml": application("web", "web, targetRevision: live"), "web/a.yaml": claim("data", "2Gi", "")})
	c.git("branch", "live")
	c.change(testenv.Tree{"web/a.yaml": claim("data", "1Gi", "")})
	c.run("plan --offline --base main").shows(t, 0, "no object changes")
	c.run("plan --offline --base live").shows(t, 1, "error: PersistentVolumeClaim web/data")
	c.env = append(c.env, "GITHUB_WORKSPACE="+c.dir, "GITHUB_BASE_REF=live")
	c.run("plan --offline --base HEAD").shows(t, 1, "error: PersistentVolumeClaim web/data")
}

func TestABaseThatDoesNotRenderIsNamed(t *testing.T) {
	c := newCheckout(t, testenv.Tree{
		"root.yaml": parent("mended", "gone") + application("far", "web", "shop.git", "other.git"), "web/a.yaml": object("ConfigMap", "a", ""),
	})
	c.change(testenv.Tree{"root.yaml": parent("mended", "apps") + application("far", "web"), "apps/a.yaml": application("web", "web")})
	c.run("plan root.yaml --offline --base main --app mended --app web").shows(t, 0, `not judged: mended, web: as a change, since the base does not render: the source's path "gone"`)
	c.run("plan root.yaml --offline --base main --fail-on warning").shows(t, 1, "not judged: far: as a change", "(this fails --fail-on warning)")
}
