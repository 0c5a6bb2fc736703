package server

import (
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

const skipDryRun = "SkipDryRunOnMissingResource=true"

var apiService = kschema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

// servingKinds are those that add to what a cluster serves.
var servingKinds = []kschema.GroupKind{schema.CRDKind.GroupKind(), apiService}

// reportAbsentKind reports a kind that a snapshot shows not to be served, and whether it did.
func reportAbsentKind(pass *rule.Pass) bool {
	snapshot, kind := &pass.Cluster.Snapshot, pass.Object.Kind()
	if len(snapshot.APIs) == 0 || snapshot.Serves(kind) {
		return false
	}
	// The libraries know better why a built-in kind is gone, and what another version than the snapshot's serves.
	unserved := pass.Kind().Unserved
	if (unserved != nil && !unserved.Doubtful) || (apiserver.IsBuiltin(kind) && pass.Cluster.KubeVersion != snapshot.KubeVersion) {
		return false
	}
	coming := inventory.Memo(pass.Objects, apiService, func() []schema.API { return comingAPIs(pass) })
	crds, err := pass.Cluster.LiveCRDs(kind.GroupKind())
	if err != nil {
		pass.Abort(err)
	}
	servesKind := func(api schema.API) bool { return api.Kind == kind || api.Kind == kind.GroupVersion().WithKind("") }
	if slices.ContainsFunc(coming, servesKind) || schema.Serving(crds, kind.Version) != nil {
		return false
	}
	field, hint := whatKindWasMeant(kind, slices.Concat(snapshot.APIs, coming))
	message := "the cluster does not serve " + kind.GroupVersion().String() + " " + kind.Kind + hint
	said := rule.Error("%s", message).OfMerged().Except("the cluster may have gained it since the snapshot").
		WayOut("Correct the name, install the CRD, or take a new snapshot. "+
			"If an operator adds the CRD during the sync, set the sync option %s.", skipDryRun)
	if pass.Apply().ToleratesMissingKind {
		said = rule.Warning("%s (passed on, since it has %s)", message, skipDryRun).
			WayOut("See to it that the CRD is added before this object's wave.")
	}
	pass.Report(manifest.Field{Path: manifest.Keys(field)}, said.With(finding.FailsSync))
	return true
}

// comingAPIs returns what the objects that are judged together add. An APIService may serve any kind of its version.
// The CRDs of the base revision count too, since Argo CD never deletes one.
func comingAPIs(pass *rule.Pass) []schema.API {
	var apis []schema.API
	objects := pass.Objects
	earlier := pass.Base.Objects().OfKind(schema.CRDKind.GroupKind())
	for _, o := range slices.Concat(objects.OfKind(schema.CRDKind.GroupKind()), earlier) {
		if crd := schema.NewCRD(o); crd != nil {
			for _, kind := range crd.APIs() {
				apis = append(apis, schema.API{Kind: kind})
			}
		}
	}
	for _, o := range objects.OfKind(apiService) {
		group, version := o.Get("spec", "group").Text(), o.Get("spec", "version").Text()
		apis = append(apis, schema.API{Kind: kschema.GroupVersionKind{Group: group, Version: version}})
	}
	return apis
}

// whatKindWasMeant looks for another version, a misspelled kind and a misspelled group, in that order.
func whatKindWasMeant(kind kschema.GroupVersionKind, served []schema.API) (field, hint string) {
	var kindsOfVersion, versionsOfKind []string
	for _, api := range served {
		switch version := api.Kind.GroupVersion(); {
		case api.Kind.GroupKind() == kind.GroupKind():
			hint = "; did you mean \"" + version.String() + "\"?"
		case version == kind.GroupVersion():
			kindsOfVersion = append(kindsOfVersion, api.Kind.Kind)
		case api.Kind.Kind == kind.Kind:
			versionsOfKind = append(versionsOfKind, version.String())
		}
	}
	switch {
	case hint != "":
		return "apiVersion", hint
	case len(kindsOfVersion) > 0:
		return "kind", suggest.Hint(kind.Kind, kindsOfVersion)
	}
	return "apiVersion", suggest.Hint(kind.GroupVersion().String(), versionsOfKind)
}
