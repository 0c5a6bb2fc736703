package argocd

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/deploy/argocd/argocdtest"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var settingsMap = Object("ConfigMap", "settings", "")

// follow searches a repository, and follows each environment that it finds.
func follow(t *testing.T, files testenv.Tree) map[string]*Deployment {
	t.Helper()
	options := Options{
		Store: Checkout(t, files), Clusters: &state.Cache{},
		Plugin: func(context.Context, deploy.App) []*manifest.Stream {
			t.Error("no app uses the plugin")
			return nil
		},
	}
	environments, _, err := Search(t.Context(), options, config.Environment{Roots: []string{"."}}, true)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]*Deployment{}
	for _, env := range environments {
		if found[env.Name], err = Follow(t.Context(), options, env); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func namesOf(apps []*App) string {
	var names []string
	for _, a := range apps {
		names = append(names, a.Name)
	}
	return strings.Join(names, " ")
}

func TestTheWalkFindsEachAppOnce(t *testing.T) {
	const clusterSecret = `
apiVersion: v1
kind: Secret
metadata: {name: europe, labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}}
stringData: {name: europe, server: "https://europe.example.com"}
`
	const perCluster = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: agents}
spec:
  generators: [{clusters: {selector: {matchLabels: {tier: prod}}}}]
  template:
    metadata: {name: "agent-{{name}}"}
    spec:
      project: default
      source: {repoURL: "` + RepoURL + `", path: web}
      destination: {server: "{{server}}", namespace: agent}
`
	for name, c := range map[string]struct {
		files       testenv.Tree
		roots, apps string
	}{
		"an app of apps": {
			testenv.Tree{"root.yaml": Parent("root", "apps"), "apps/web.yaml": Application("web", "web")}, "root.yaml", "root web",
		},
		"an app that deploys itself": {
			testenv.Tree{"apps/all.yaml": Parent("root", "apps") + Application("web", "web")}, "apps/all.yaml", "root web",
		},
		"a hook that no sync applies": {
			testenv.Tree{"root.yaml": Application("web", "web") + Application("test", "web", "argocd}", "argocd, annotations: {helm.sh/hook: test}}")},
			"root.yaml", "web",
		},
		"a cluster that a later app declares": {
			testenv.Tree{"root.yaml": Parent("clusters", "clusters") + "---" + perCluster, "clusters/europe.yaml": clusterSecret},
			"root.yaml", "clusters agent-europe",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["web/settings.yaml"] = settingsMap
			found := follow(t, c.files)[""]
			if roots, apps := namesOf(found.Roots), namesOf(found.Apps); roots != c.roots || apps != c.apps {
				t.Errorf("the roots %q lead to %q, and not %q to %q", roots, apps, c.roots, c.apps)
			}
		})
	}
}

func TestManyAppsKeepTheirOrderAndTheirOwnText(t *testing.T) {
	files := testenv.Tree{}
	for i := range 40 {
		name := fmt.Sprint("app-", i)
		files["root.yaml"] += Application(name, name)
		files[name+"/a.yaml"] = Object("ConfigMap", name, "data: {port: 80}")
	}
	apps := follow(t, files)[""].Apps
	if len(apps) != 40 {
		t.Fatalf("found %s", namesOf(apps))
	}
	for i, a := range apps {
		name, rendered := fmt.Sprint("app-", i), a.Rendered
		if a.Name != name || rendered.Settings.Namespace != name || string(rendered.Sources[0].Data) != files[name+"/a.yaml"] {
			t.Errorf("%s is %s in %s, with the text\n%s", name, a.Name, rendered.Settings.Namespace, rendered.Sources[0].Data)
		}
	}
}

func TestAFailureIsPlacedInTheApplicationAndHidesNoOtherApp(t *testing.T) {
	root := Application("lost", "nowhere") + Application("web", "web")
	apps := follow(t, testenv.Tree{"root.yaml": root, "web/settings.yaml": settingsMap})[""].Apps
	failures := apps[0].Failures(t.Context())
	if len(failures) != 1 || failures[0].Position.String() != "root.yaml:7" || !failures[0].OfInput {
		t.Errorf("the missing path gives %+v", failures)
	}
	if len(apps[1].Failures(t.Context())) > 0 || len(apps[1].Rendered.Sources) != 1 {
		t.Errorf("the other app has %+v", apps[1].Rendered)
	}
}

func TestRootsThatClashBecomeEnvironments(t *testing.T) {
	found := follow(t, testenv.Tree{
		"clusters/north/apps.yaml": Application("web", "north"), "north/settings.yaml": settingsMap,
		"clusters/south/apps.yaml": Application("web", "south"), "south/settings.yaml": settingsMap,
	})
	for _, name := range []string{"north", "south"} {
		if len(found) != 2 || found[name] == nil || found[name].Apps[0].Sources[0].Path != name {
			t.Fatalf("%s is not one of two environments with its own app: %v", name, found)
		}
	}
}
