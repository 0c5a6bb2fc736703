package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

var unsendable = &rule.Rule{
	ID:      "argocd/unsendable",
	Summary: "In plan, kubectl must be able to send an object in the way that its options ask for.",
	Reason: "Force=true cannot go with a server-side apply, even for a new object, and the live object's Force=true counts too. " +
		"An apply needs a name, and only a hook gets one from generateName. With Replace=true any other such object is created by every " +
		"sync, and is never found again.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/utils/kube/resource_ops.go",
	WayOut:   "Give the object a name, or make it a hook.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run:      judgeSending,
}

func judgeSending(pass *rule.Pass) {
	o, apply := pass.Object, pass.Apply()
	if !apply.IsApplied {
		return
	}
	if apply.Forces && apply.Strategy == deploy.ServerSide {
		refused := rule.Error("Force=true cannot go with a server-side apply").
			WayOut("Remove Force=true, or add Replace=true or ServerSideApply=false to the object's sync options.")
		if !argosync.StatesOption(o, "Force=true") {
			refused = rule.Error("the live object still has Force=true, which cannot go with a server-side apply").
				WayOut("First merge a change that only removes Force=true.")
		}
		pass.Report(o.Get("metadata", "annotations", argosync.OptionsAnnotation), refused.OfMerged().With(finding.FailsSync))
	}
	if o.IsNamed() || apply.IsHook {
		return
	}
	switch prefix := o.Get("metadata", "generateName"); {
	case prefix.Text() == "":
	case apply.Strategy == deploy.Replace:
		pass.Report(prefix, rule.Warning("every sync creates it under a new name, so the app stays OutOfSync").With(finding.Drifts))
	default:
		pass.Report(prefix, rule.Error("an apply needs metadata.name, and only a hook gets one from generateName").BeforeSync())
	}
}

var trackingMark = &rule.Rule{
	ID:      "argocd/tracking-mark",
	Summary: "In plan, every annotation must be a string, so that the repo-server can add its own.",
	Reason: "The repo-server reads the annotations of every object but a CRD to add its tracking mark, and a value that is null or no " +
		"string fails the render of the whole app. That holds for test hooks and excluded kinds too. Where Argo CD tracks by label, it " +
		"holds for labels.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/kube/kube.go",
	WayOut:   `Give the key a quoted value, "" if need be, or leave it out.`,
	// It only reports, but in the phase Judge every object would be read again.
	Phase: rule.Store,
	Roles: onManaged,
	Run:   judgeTrackedMaps,
}

func judgeTrackedMaps(pass *rule.Pass) {
	if pass.Object.Kind().GroupKind() == kindCRD {
		return
	}
	method, setting := argosync.Of(pass.App).TrackingMethod()
	for word := range strings.SplitSeq(method, "+") {
		for _, entry := range pass.Get("metadata", word+"s").Entries() {
			if _, isText := entry.Value.(string); isText {
				continue
			}
			// The server refuses a number too, which server/validation reports if the value is sure to be sent.
			if apply := pass.Apply(); entry.IsSet() && apply.IsApplied && !apply.Ignored.MayCover(entry.Path) {
				continue
			}
			const message = "the value is no string, so the repo-server cannot add its tracking %s, and renders nothing of the app"
			if setting.IsKnown {
				pass.Report(entry, rule.Error(message, word).BeforeSync())
			} else {
				pass.Report(entry, rule.Warning(message+", unless %s is set otherwise", word, setting.Name).BeforeSync())
			}
		}
	}
}

var (
	kindCRD = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	// installers are the kinds whose controller adds CRDs. Each says whether one of its objects may add that of a kind.
	installers = map[schema.GroupKind]func(installer *manifest.Object, kind schema.GroupKind) bool{
		{Group: "pkg.crossplane.io", Kind: "Provider"}: func(_ *manifest.Object, kind schema.GroupKind) bool {
			own, isOfCrossplane := strings.CutSuffix(kind.Group, ".crossplane.io")
			isOfCore := slices.Contains([]string{"pkg", "apiextensions", "secrets", "ops", "protection"}, own)
			return strings.HasSuffix(kind.Group, ".upbound.io") || (isOfCrossplane && !isOfCore)
		},
		{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}: func(o *manifest.Object, kind schema.GroupKind) bool {
			names := []string{o.Get("spec", "names", "kind").Text(), o.Get("spec", "claimNames", "kind").Text()}
			return kind.Group == o.Get("spec", "group").Text() && slices.Contains(names, kind.Kind)
		},
		{Group: "templates.gatekeeper.sh", Kind: "ConstraintTemplate"}: func(o *manifest.Object, kind schema.GroupKind) bool {
			return kind.Group == "constraints.gatekeeper.sh" && kind.Kind == o.Get("spec", "crd", "spec", "names", "kind").Text()
		},
		{Group: "kro.run", Kind: "ResourceGraphDefinition"}: func(o *manifest.Object, kind schema.GroupKind) bool {
			return kind.Group == cmp.Or(o.Get("spec", "schema", "group").Text(), "kro.run") && kind.Kind == o.Get("spec", "schema", "kind").Text()
		},
		{Group: "operators.coreos.com", Kind: "Subscription"}: func(o *manifest.Object, kind schema.GroupKind) bool {
			// Nothing lists an operator's kinds, so this goes by the package's name, as cert-manager does for cert-manager.io.
			word, _, _ := strings.Cut(kind.Group, ".")
			return word != "operator" && word != "operators" && word != "" && strings.Contains(o.Get("spec", "name").Text(), word)
		},
	}
	installerKinds = slices.SortedFunc(maps.Keys(installers), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
)

var lateKind = &rule.Rule{
	ID:      "argocd/late-kind",
	Summary: "In plan, warns of a kind whose CRD a controller adds only once another object of the same app is applied.",
	Reason: "A sync starts only if the cluster serves every kind of the app, in whatever wave, or the app has the CRD itself. So the first " +
		"sync never applies the Crossplane Provider or XRD, Gatekeeper template, kro graph or OLM Subscription that would add it. The rule is " +
		"silent if that object is known to be live, and a snapshot decides the matter under server/api-version.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/sync/sync_context.go",
	WayOut:   "Give the object the sync option SkipDryRunOnMissingResource=true, and a later wave.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Reads:    installerKinds,
	Facts:    finding.FailsSync,
	Run: func(pass *rule.Pass) {
		if pass.Kind().Builtin || pass.Kind().Origin == "input" || pass.Kind().Origin == "cluster" || len(pass.Cluster.Snapshot.APIs) > 0 {
			return
		}
		if installer := newInstallerOf(pass); installer != nil && pass.Apply().IsApplied && !pass.Apply().ToleratesMissingKind {
			const message = "its CRD seems to come from %s of the same app, and a first sync does not start without it"
			pass.Report(manifest.Field{Path: manifest.Keys("kind")}, rule.Warning(message, installer.Ref()))
		}
	},
}

// newInstallerOf returns nil if the kind may be served already.
func newInstallerOf(pass *rule.Pass) (found *manifest.Object) {
	for _, kind := range installerKinds {
		for _, o := range pass.Objects.OfKind(kind) {
			if !installers[kind](o, pass.Object.Kind().GroupKind()) {
				continue
			}
			if old, _ := pass.Cluster.FindOld(pass.Base, o, ""); old.Object != nil || !pass.InSameApp(o) {
				return nil
			}
			found = cmp.Or(found, o)
		}
	}
	return found
}
