package argocd

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const projectSource = argoCDSource + "pkg/apis/application/v1alpha1/app_project_types.go"

var project = &rule.Rule{
	ID:      "argocd/project",
	Summary: "In plan, an Application's project must permit its sources and destination.",
	Reason: "Argo CD neither renders nor syncs an app that its AppProject forbids. With global projects, which can permit more, it is a " +
		"warning. A project that is not in the repository gets one warning.",
	Upstream: argoCDUpstream,
	Link:     projectSource,
	WayOut:   "Add it to the AppProject, or move the app to another project.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Roles:    onDefinitions,
	Run:      judgeProject,
}

func judgeProject(pass *rule.Pass) {
	a := applicationOf(pass.Object)
	if at := a.Get("spec", "project"); !at.IsSet() {
		pass.Report(at, rule.Error("the cluster refuses an Application with no project").WayOut("Name its project, such as default."))
		return
	}
	argoCD := installationOf(pass)
	p, found := argoCD.Project(a.Project())
	if !found {
		if p.Name != argoapi.DefaultProject && isFirstWith(pass, "project", argoapi.Application.Project) {
			hint := suggest.Hint(p.Name, append(argoCD.ProjectNames(), argoapi.DefaultProject))
			unchecked := rule.Warning("no AppProject %q is deployed from here, so what it permits was not checked%s", p.Name, hint)
			pass.Report(a.Get("spec", "project"), unchecked.WayOut("Correct the name, or add the project's file to the environment's roots."))
		}
		return
	}
	for _, s := range a.Sources() {
		if url := s.Get("repoURL"); url.Text() != "" && !p.PermitsSource(url.Text()) {
			pass.Report(url, forbids(p, "the repository "+redact.Address(url.Text())))
		}
	}
	to := a.Destination()
	if cluster, _ := argoCD.Find(to); (to.Server == "") != (to.Name == "") && !p.PermitsDestination(cluster, to.Namespace) {
		what := fmt.Sprintf("the namespace %q of %s", to.Namespace, redact.Address(cmp.Or(to.Server, to.Name)))
		pass.Report(a.Get("spec", "destination"), forbids(p, what))
	}
	if argoCD.InstanceName(a) != a.Name() && !p.PermitsAppsIn(a.Namespace()) {
		// Which namespace is Argo CD's own is a guess.
		const message = "the project %q does not list %q among its sourceNamespaces, and Argo CD seems to run in %q"
		pass.Report(a.Get("metadata", "namespace"), rule.Warning(message, p.Name, a.Namespace(), argoCD.Namespace))
	}
}

func forbids(p argoapi.Project, what string) rule.Finding {
	if p.MayInherit {
		return rule.Warning("the project %q does not permit %s, unless a global project does", p.Name, what)
	}
	return rule.Error("the project %q does not permit %s", p.Name, what)
}

var forbiddenObject = &rule.Rule{
	ID:      "argocd/forbidden-object",
	Summary: "In plan, an app's project must permit the kind and namespace of each object.",
	Reason: "One forbidden object fails the whole sync. A project permits no cluster-scoped kind unless it lists it. A kind with no CRD " +
		"is an error only if it is forbidden in either scope.",
	Upstream: argoCDUpstream,
	Link:     projectSource,
	WayOut:   "Add it to the AppProject's lists, or leave the object to an app of another project.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run:      judgeAgainstProject,
}

func judgeAgainstProject(pass *rule.Pass) {
	deployer, o := argosync.Of(pass.App), pass.Object
	p, found := deployer.Installation.Project(deployer.Application.Project())
	if !found || !pass.Schedule(o).IsApplied {
		return
	}
	kind, to := o.Kind().GroupKind(), deployer.Application.Destination()
	cluster, _ := deployer.Installation.Find(to)
	isScopeKnown := pass.Kind().IsChecked()
	switch namespace := o.LiveNamespace(); {
	case (pass.Kind().ClusterScoped || !isScopeKnown) && p.PermitsKind(kind, o.Name(), false):
	case pass.Kind().ClusterScoped:
		pass.Report(manifest.Field{}, forbids(p, fmt.Sprintf("the cluster-scoped kind %s", kind)))
	case !p.PermitsKind(kind, o.Name(), true):
		pass.Report(manifest.Field{}, forbids(p, fmt.Sprintf("the kind %s", kind)))
	// The app's own namespace is argocd/project's to report.
	case namespace != to.Namespace && namespace != "" && !p.PermitsDestination(cluster, namespace):
		pass.Report(pass.Get("metadata", "namespace"), forbids(p, fmt.Sprintf("the namespace %q", namespace)))
	}
}
