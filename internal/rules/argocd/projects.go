package argocd

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const projectSource = argoCDSource + "pkg/apis/application/v1alpha1/app_project_types.go"

var project = &rule.Rule{
	ID:      "argocd/project",
	Summary: "In plan, an Application's project must permit its sources and destination.",
	Reason: "Argo CD neither renders nor syncs an app that its AppProject forbids, or whose project is not in Argo CD's own namespace. " +
		"What a global project that the repository lacks may permit is a warning. A project that is not in the repository is coverage, " +
		"and one that the change deletes is an error.",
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
		pass.Report(at, rule.Error("the cluster refuses an Application with no project").
			WayOut("Name its project, such as default.").BeforeSync())
		return
	}
	p, found := installationOf(pass).Project(a.Project())
	judgeOwnNamespace(pass, p, found)
	if !found {
		reportAbsentProject(pass, p.Name)
		return
	}
	for _, s := range a.Sources() {
		if url := s.Get("repoURL"); url.Text() != "" && !p.PermitsSource(url.Text()) {
			pass.Report(url, forbids(p, "the repository "+redact.Address(url.Text())))
		}
	}
	if to := a.Destination(); (to.Server == "") != (to.Name == "") {
		judgeProjectsDestination(pass, p, to)
	}
}

func reportAbsentProject(pass *rule.Pass, name string) {
	argoCD, at := installationOf(pass), pass.Get("spec", "project")
	const moveIt = "Put the AppProject into Argo CD's own namespace, or move the app to another project."
	switch stray := argoCD.StrayProject(name); {
	case name == argoapi.DefaultProject:
	case isProjectDeleted(pass, name):
		pass.Report(at, rule.Error("the change takes the AppProject %q out of the namespace %q", name, argoCD.Namespace).
			WayOut(moveIt).BeforeSync())
	case stray != "":
		const message = "the AppProject %q is in the namespace %q, and Argo CD looks only in its own, which seems to be %q"
		pass.Report(at, rule.Warning(message, name, stray, argoCD.Namespace).WayOut(moveIt).BeforeSync())
	case isFirstWith(pass, "project", argoapi.Application.Project):
		hint := suggest.Hint(name, append(argoCD.ProjectNames(), argoapi.DefaultProject))
		unchecked := rule.NotKnown("no AppProject %q is deployed from here, so what it permits was not checked", name)
		if hint != "" {
			unchecked = rule.Warning("no AppProject %q is deployed from here%s", name, hint).BeforeSync()
		}
		pass.Report(at, unchecked.WayOut("Correct the name, or add the project's file to the environment's roots."))
	}
}

// isProjectDeleted reports whether the base revision has the project, and its owner deletes it. Whoever applies a root is taken to.
func isProjectDeleted(pass *rule.Pass, name string) bool {
	namespace := installationOf(pass).Namespace
	old, _ := pass.Base.Find(state.Query{Kind: argoapi.ProjectKind, Namespace: namespace, Name: name}) // It never fails.
	if old.App == nil || old.App.Role == deploy.Root {
		return old.App != nil
	}
	owner := pass.Objects.LookUpAnywhere(argoapi.ApplicationKind, argosync.Of(old.App).Application.Name())
	return owner != nil && argosync.For(applicationOf(owner), installationOf(pass)).Prune(old.Object, namespace).IsAutomatic
}

func judgeProjectsDestination(pass *rule.Pass, p argoapi.Project, to argoapi.Destination) {
	argoCD, at := installationOf(pass), pass.Get("spec", "destination")
	cluster, _ := argoCD.Find(to)
	address := redact.Address(cmp.Or(to.Server, to.Name))
	impersonates := argoCD.Setting("application.sync.impersonation.enabled")
	switch {
	case !p.PermitsDestination(cluster, to.Namespace):
		pass.Report(at, forbids(p, fmt.Sprintf("the namespace %q of %s", to.Namespace, address)))
	case p.RefusesCluster(cluster):
		const message = "the project %q permits only clusters whose Secret names it, and %s has no such Secret"
		refused := rule.Warning(message+" in the repository", p.Name, address)
		if cluster.IsRendered {
			refused = rule.Error(message, p.Name, address)
		}
		pass.Report(at, refused.WayOut("Set project in the cluster's Secret, or turn permitOnlyProjectScopedClusters off.").BeforeSync())
	case impersonates.IsOn() && argoCD.Setting("application.sync.impersonation.enforced").Value != "false" &&
		!p.HasServiceAccountFor(cluster, to.Namespace):
		const message = "%s is on, and the project %q has no entry in destinationServiceAccounts for this destination"
		pass.Report(at, rule.Error(message, impersonates.Name, p.Name).BeforeSync())
	}
}

// judgeOwnNamespace is about an Application outside Argo CD's namespace. Which that is remains a guess, unless a setting lists this one.
func judgeOwnNamespace(pass *rule.Pass, p argoapi.Project, isProjectKnown bool) {
	argoCD, a := installationOf(pass), applicationOf(pass.Object)
	if argoCD.InstanceName(a) == a.Name() {
		return
	}
	at := a.Get("metadata", "namespace")
	const notListed = "the project %q does not list %q among its sourceNamespaces"
	switch setting, isRead := argoCD.AppNamespaces(a.Namespace()); {
	case setting.IsKnown && !isRead:
		unread := rule.Warning("%s does not list %q, and Argo CD seems to run in %q", setting.Name, a.Namespace(), argoCD.Namespace)
		pass.Report(at, unread.WayOut("Move the Application, or add its namespace to the setting.").BeforeSync())
	case !isProjectKnown || p.PermitsAppsIn(a.Namespace()):
	case isRead && argoapi.IsNamedForArgoCD(argoCD.Namespace):
		pass.Report(at, rule.Error(notListed, p.Name, a.Namespace()).BeforeSync())
	default:
		pass.Report(at, rule.Warning(notListed+", and Argo CD seems to run in %q", p.Name, a.Namespace(), argoCD.Namespace).BeforeSync())
	}
}

func forbids(p argoapi.Project, what string) rule.Finding {
	if p.MayInherit {
		return rule.Warning("the project %q does not permit %s, unless a global project does", p.Name, what).BeforeSync()
	}
	return rule.Error("the project %q does not permit %s", p.Name, what).BeforeSync().With(finding.IsOfProject)
}

var forbiddenObject = &rule.Rule{
	ID:      "argocd/forbidden-object",
	Summary: "In plan, an app's project must permit the kind and namespace of each object.",
	Reason: "One forbidden object fails the whole sync. A project permits no cluster-scoped kind unless it lists it. A kind with no CRD " +
		"is an error only if it is forbidden in either scope. The Namespace that CreateNamespace=true applies counts too.",
	Upstream: argoCDUpstream,
	Link:     projectSource,
	WayOut:   "Add it to the AppProject's lists, or leave the object to an app of another project.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Managed, deploy.Implied},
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
