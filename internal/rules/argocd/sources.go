package argocd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

var repoServer = &rule.Rule{
	ID:      "argocd/repo-server",
	Summary: "In plan, the repo-server must accept each source.",
	Reason: "It renders no app of a revision that has a symlink out of it, an OCI layer of a media type that it does not list, a " +
		"kustomize.version that is not registered, or Helm v4 before Argo CD 3.5. Settings can allow the first three, so each is an error " +
		"only where the repository has the ConfigMap.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "reposerver/repository/repository.go",
	WayOut:   "Change the source, or the setting.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Roles:    onDefinitions,
	Run: func(pass *rule.Pass) {
		for _, source := range applicationOf(pass.Object).Sources() {
			judgeContent(pass, source)
			judgeTools(pass, source)
		}
	},
}

var defaultLayerTypes = []string{
	"application/vnd.oci.image.layer.v1.tar", "application/vnd.oci.image.layer.v1.tar+gzip",
	"application/vnd.cncf.helm.chart.content.v1.tar+gzip",
}

func judgeContent(pass *rule.Pass, source manifest.Field) {
	argoCD, url := installationOf(pass), source.Get("repoURL")
	content := argoCD.Contents[argoapi.RevisionOf(source)]
	if allows := argoCD.Parameter("reposerver.allow.oob.symlinks"); content.StrayLink != "" && !allows.IsOn() {
		// It stops every app of the revision, and is said once where it is only a doubt.
		revisionOf := func(a argoapi.Application) string { return fmt.Sprint(argoapi.RevisionOf(a.Sources()[0])) }
		if allows.IsKnown || isFirstWith(pass, "revision", revisionOf) {
			cause := "the symlink " + content.StrayLink + " leads out of the repository, so no app is rendered from this revision"
			pass.Report(url, unlessSet(allows, cause).WayOut("Remove the symlink, or make it a relative one that stays inside."))
		}
	}
	listed := argoCD.Parameter("reposerver.oci.layer.media.types")
	types := config.SplitList(listed.Value)
	if len(types) == 0 {
		types = defaultLayerTypes
	}
	if content.LayerType != "" && !slices.Contains(types, content.LayerType) {
		pass.Report(url, unlessSet(listed, "the artifact's layer has the media type "+content.LayerType+", which the repo-server refuses"))
	}
}

func judgeTools(pass *rule.Pass, source manifest.Field) {
	argoCD := installationOf(pass)
	if version := source.Get("kustomize", "version"); version.Text() != "" {
		path := argoCD.Setting("kustomize.path." + version.Text())
		if path.Value+argoCD.Setting("kustomize.version."+version.Text()).Value == "" {
			pass.Report(version, unlessSet(path, "this version of kustomize is not registered, so the app is not rendered"))
		}
	}
	if argoCD.Version.AtLeast(3, 5) {
		return
	}
	if version := source.Get("helm", "version"); version.Text() == "v4" {
		pass.Report(version, rule.Error("Argo CD %s has no Helm v4", argoCD.Version).WayOut("Leave the field out.").BeforeSync())
	}
	if prefix := source.Get("tagPrefix"); prefix.Text() != "" {
		pass.Report(prefix, rule.Warning("Argo CD %s ignores tagPrefix, which came with 3.5", argoCD.Version).WayOut("Name the tag in full."))
	}
}

// unlessSet is certain only if the repository shows that a setting does not allow the cause.
func unlessSet(setting argoapi.Setting, cause string) rule.Finding {
	if setting.IsKnown {
		return rule.Error("%s; %s would allow it", cause, setting.Name).BeforeSync()
	}
	return rule.Warning("%s, unless %s allows it", cause, setting.Name).BeforeSync()
}

var ignoreDifferences = &rule.Rule{
	ID:      "argocd/ignore-differences",
	Summary: "In plan, an entry of ignoreDifferences must be able to match something.",
	Reason: "An entry with no group is for the core group, a group has no version in it, a name or namespace is no glob, and a pointer " +
		"starts with a slash. Argo CD silently ignores nothing for any other. A jq expression that does not compile fails the app's diff, " +
		"which is an error.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/argo/normalizers/diff_normalizer.go",
	WayOut:   "Correct the entry.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Roles:    onDefinitions,
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("spec", "ignoreDifferences").Items() {
			judgeWhatEntryMatches(pass, entry)
			for _, pointer := range entry.Get("jsonPointers").Items() {
				if !strings.Contains(pointer.Text(), "/") {
					pass.Report(pointer, rule.Warning("a JSON pointer has a slash before each key, so this one ignores nothing"))
				}
			}
			for _, expression := range entry.Get("jqPathExpressions").Items() {
				if err := argosync.CheckQuery(expression.Text()); err != nil {
					pass.Report(expression, rule.Error("the expression does not compile, so the app's diff fails: %v", err).BeforeSync())
				}
			}
		}
	},
}

func judgeWhatEntryMatches(pass *rule.Pass, entry manifest.Field) {
	isGlob := func(field manifest.Field) bool { return strings.ContainsAny(field.Text(), "*?[{") }
	group, kind := entry.Get("group"), entry.Get("kind")
	isCoreKind := apiserver.IsBuiltin(schema.GroupVersionKind{Version: "v1", Kind: kind.Text()})
	switch {
	case group.Text() == "" && !isGlob(kind) && !isCoreKind:
		const message = "with no group the entry is for the core group, which has no kind %q, so it ignores nothing"
		pass.Report(entry, rule.Warning(message, kind.Text()).WayOut("State the kind's API group."))
	case strings.Contains(group.Text(), "/"), isCoreKind && (group.Text() == "v1" || group.Text() == "core"):
		pass.Report(group, rule.Warning("%q is no API group, so the entry ignores nothing", group.Text()).
			WayOut(`State the group without a version; the core group is "".`))
	}
	for _, exact := range []manifest.Field{entry.Get("name"), entry.Get("namespace")} {
		if isGlob(exact) && !manifest.MayBePlaceholder(exact.Text()) {
			pass.Report(exact, rule.Warning("only group and kind are globs, so the entry ignores nothing").
				WayOut("State it in full, or leave it out."))
		}
	}
}
