package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/conformance/internal/object"
)

// RootFile has what is applied by hand.
const RootFile = "root.yaml"

// ReleaseName is that of a ConfigMap that each commit changes, so that the app is never empty and always has a reason to sync.
const ReleaseName = "release"

// ParentName is that of the app of apps, if the scenario has one.
func (s *Scenario) ParentName() string { return s.Name + "-parent" }

// Files returns a revision as a repository whose address is url.
func (s *Scenario) Files(r *Revision, url string) map[string]string {
	// plan needs Argo CD's settings to be sure of some outcomes. They are those of the test's Argo CD.
	root := object.Ref("v1", "ConfigMap", "argocd", "argocd-cm").YAML()
	for _, o := range s.Root(r, url) {
		root += "---\n" + o.YAML()
	}
	files := map[string]string{RootFile: root}
	if s.Owner == Parent {
		files["apps/keep.yaml"] = object.Ref("v1", "ConfigMap", "argocd", s.ParentName()).YAML()
	}
	if s.Owner == Parent && !r.IsRemoved {
		files["apps/app.yaml"] = s.Application(r, url).YAML()
	}
	folder, release := "app/", fmt.Sprint("r", r.release)
	if s.Source == Chart {
		files["app/Chart.yaml"], files["app/values.yaml"] = "{apiVersion: v2, name: shop, version: 1.0.0}", "release: "+release
		folder, release = "app/templates/", "{{ .Release.Name }}-{{ .Values.release }}"
	}
	files[folder+"release.yaml"] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  release: %s\n",
		ReleaseName, release)
	names := []string{"release.yaml"}
	for _, name := range slices.Sorted(maps.Keys(r.Objects)) {
		files[folder+name+".yaml"] = r.Objects[name].YAML()
		names = append(names, name+".yaml")
	}
	if s.Source == Kustomization {
		files["app/kustomization.yaml"] = "resources: [" + strings.Join(names, ", ") + "]\n"
	}
	return files
}

// Root returns the project, and the Application or what makes it.
func (s *Scenario) Root(r *Revision, url string) []object.Object {
	all := []any{map[string]any{"group": "*", "kind": "*"}}
	spec := map[string]any{
		"sourceRepos": []any{"*"}, "destinations": []any{map[string]any{"server": "*", "namespace": "*"}}, "clusterResourceWhitelist": all,
	}
	maps.Copy(spec, r.Project)
	root := []object.Object{own("AppProject", s.Name).With(object.Set("spec", spec))}
	switch application := s.Application(r, url); {
	case s.Owner == Set:
		return append(root, s.set(r, application))
	case s.Owner == Parent:
		return append(root, plain(s.ParentName(), "default", url, "apps", "argocd", []string{"PrunePropagationPolicy=background"}))
	case !r.IsRemoved:
		return append(root, application)
	}
	return root
}

func own(kind, name string) object.Object {
	return object.Ref("argoproj.io/v1alpha1", kind, "argocd", name)
}

// plain has no automated sync, which would race with the one that the test starts.
func plain(name, project, url, path, namespace string, options []string) object.Object {
	listed := make([]any, len(options))
	for i, option := range options {
		listed[i] = option
	}
	return own("Application", name).With(
		object.Set("spec.project", project), object.Set("spec.syncPolicy.syncOptions", listed),
		object.Set("spec.source", map[string]any{"repoURL": url, "path": path, "targetRevision": "main"}),
		object.Set("spec.destination", map[string]any{"server": "https://kubernetes.default.svc", "namespace": namespace}))
}

// Application returns the app's, as its owner makes it.
func (s *Scenario) Application(r *Revision, url string) object.Object {
	a := plain(s.Name, s.Name, url, "app", r.Namespace, r.Options)
	if s.Source == Plugin {
		a = a.With(object.Set("spec.source.plugin.name", "preadmit"))
	}
	if r.Ignored != nil {
		a = a.With(object.Set("spec.ignoreDifferences", r.Ignored))
	}
	if r.NamespaceLabels != nil {
		a = a.With(object.Set("spec.syncPolicy.managedNamespaceMetadata.labels", r.NamespaceLabels))
	}
	if r.DiffsServerSide {
		a = a.With(annotation("argocd.argoproj.io/compare-options", "ServerSideDiff=true"))
	}
	if r.Cascades {
		a = a.With(object.Set("metadata.finalizers", []any{"resources-finalizer.argocd.argoproj.io/background"}))
	}
	return a
}

func (s *Scenario) set(r *Revision, application object.Object) object.Object {
	elements := []any{map[string]any{"name": s.Name, "namespace": r.Namespace}}
	if r.IsRemoved {
		elements = []any{}
	}
	template := application.With(object.Set("metadata.name", "{{ .name }}"), object.Set("spec.destination.namespace", "{{ .namespace }}"))
	return own("ApplicationSet", s.Name).With(
		object.Set("spec.goTemplate", true), object.Set("spec.syncPolicy.preserveResourcesOnDeletion", !r.Cascades),
		object.Set("spec.generators", []any{map[string]any{"list": map[string]any{"elements": elements}}}),
		object.Set("spec.template", map[string]any{"metadata": template["metadata"], "spec": template["spec"]}))
}
