package server

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
	"github.com/preadmit/preadmit/internal/rules/request"
)

var apiVersions = &rule.Rule{
	ID:      "server/api-version",
	Summary: "The cluster must serve the object's apiVersion and kind.",
	Reason: "An apply to a removed or misspelled API fails. An alpha or beta API that is off by default gets a warning. A snapshot given " +
		"as cluster shows all that is served, custom kinds too. Without one, a kind that the catalog has only under a similar name gets a " +
		"warning.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/controlplane/instance.go",
	WayOut:   "Move the object to a served version, minding the fields that changed, or set kubeVersion to the cluster's version.",
	Phase:    rule.Judge,
	Reads:    servingKinds,
	Run: func(pass *rule.Pass) {
		switch refusal := pass.Kind().Unserved; {
		case reportAbsentKind(pass):
		case refusal != nil:
			reportRefusal(pass, *refusal)
		default:
			reportNeighbour(pass)
		}
	},
}

var unknownFields = &rule.Rule{
	ID:      "server/unknown-fields",
	Summary: "A field must be declared by the schema.",
	Reason: "A server-side apply refuses an unknown field. A client-side apply drops it, so that it does nothing and the app stays " +
		"OutOfSync. The metadata of every kind is checked, with or without a schema.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/util/managedfields/internal/structuredmerge.go",
	WayOut:   "Correct the field's name or indentation, or set unknownFields to drop or keep.",
	Phase:    rule.Store,

	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		shape := pass.Kind().KnownShape()
		if shape == nil {
			return
		}
		unknown := pass.FindMisfits((*schema.Site).IsUnknown)
		if !pass.Kind().IsChecked() {
			unknown = shape.Find(pass.Object.Value(), (*schema.Site).IsUnknown)
		}
		for _, site := range unknown {
			hint := whatWasMeant(shape, &site)
			switch {
			case pass.Kind().Builtin && pass.Cluster.Server.IsNewer():
				pass.Report(site.Field, rule.Warning("unknown field, kept because the cluster is newer than this preadmit%s", hint).OfKey())
			case pass.Settings.UnknownFields == config.DropUnknown && pass.Kind().IsChecked():
				dropUnknown(pass, site.Field, "unknown field"+hint)
			case checks.ToleratesUnknown(pass):
				pass.Report(site.Field, rule.Warning("unknown field%s", hint).OfKey())
			case !pass.Kind().IsChecked():
				pass.Report(site.Field, ofUnknownField(pass, site.Path, hint).Except("the object may sync and work without the field"))
			default:
				pass.Report(site.Field, ofUnknownField(pass, site.Path, hint))
			}
		}
	},
}

func ofUnknownField(pass *rule.Pass, at manifest.Path, hint string) rule.Finding {
	apply, endpoint := pass.Apply(), pass.Kind().Endpoint
	unknown := rule.Error("unknown field%s", hint).OfKey()
	switch {
	case apply.Strategy == deploy.ServerSide:
		return unknown.AsRefusal()
	// Argo CD reads an object into its Go type first, which takes a name in the wrong letter case and hides it from the diff.
	case endpoint != nil && endpoint.Respelled(pass.Object.Value()) != nil:
	case apply.FailsOn(at):
		return rule.Error("unknown field, on which Argo CD's diff fails%s", hint).OfKey().BeforeSync()
	// Any other strategy drops the field, and stores the rest.
	case apply.Diff != deploy.NoDiff && !apply.Ignored.MayCover(at) && survivesDefaults(pass, at):
		return unknown.With(finding.Drifts)
	}
	return unknown
}

// survivesDefaults is false in a list that the diff replaces by the Go type's own, to fill a default in.
func survivesDefaults(pass *rule.Pass, unknown manifest.Path) bool {
	if pass.Kind().Endpoint == nil {
		return true
	}
	defaulted, err := pass.Kind().Endpoint.WithDefaults(pass.Object.Value())
	_, survives := unknown.In(defaulted)
	return survives || err != nil
}

// dropUnknown removes a field. Where that edit is not made, a server-side apply fails on it.
func dropUnknown(pass *rule.Pass, at manifest.Field, cause string) {
	flaw := rule.Flaw{Cause: cause}
	if apply := pass.Apply(); apply.Strategy == deploy.ServerSide || apply.FailsOn(at.Path) {
		flaw.Effect = rule.Fails
	}
	pass.Remove(at, rule.Edit{Finding: rule.Warning("removed an %s", cause).OfKey(), Flaw: flaw})
}

// whatWasMeant looks for a misspelled name, and then for the right name one level too high or low.
func whatWasMeant(root *schema.Shape, s *schema.Site) string {
	key, parent := s.Key(), s.Path[:len(s.Path)-1]
	siblings := slices.Sorted(maps.Keys(s.Parent.Fields))
	if hint := suggest.Hint(key, siblings); hint != "" {
		return hint
	}
	for _, name := range siblings {
		if s.Parent.Fields[name].Fields[key] != nil {
			return "; did you mean " + parent.Key(name).Key(key).String() + "?"
		}
	}
	hint, shape := "", root
	for i, step := range parent {
		if shape.Fields[key] != nil {
			hint = "; did you mean " + parent[:i].Key(key).String() + "?"
		}
		shape = cmp.Or(shape.Element, shape.Fields[step.Key])
	}
	return hint
}

var serverValidation = &rule.Rule{
	ID:      "server/validation",
	Summary: "The API server must admit the object.",
	Reason: "This is the server's own create validation: for built-in kinds its Go code, for custom resources the CRD's schema and CEL " +
		"rules, and for both what only a server-side apply refuses. An object that cluster holds is merged and validated as an update. " +
		"The mutating policies that preadmit knows run first. With no CRD at hand, the metadata is still validated. So are Argo CD's own " +
		"kinds, and in check and plan those that the catalog has.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiserver/pkg/registry/rest/create.go",
	WayOut:   "Correct the value. If a mutating webhook or policy completes the object, give a snapshot that has it as cluster.",
	Phase:    rule.Judge,
	Run: func(pass *rule.Pass) {
		if !request.IsUntouched(pass) && request.IsUpdate(pass) {
			reportUpdateRefusals(pass)
		} else {
			for _, refusal := range request.CreateRefusals(pass) {
				reportRefusal(pass, refusal)
			}
		}
		byCatalog := askCatalog(pass)
		reportByCatalog(pass, byCatalog)
		pass.Object.Checked = pass.Kind().HasVerdict() || byCatalog.File != ""
		pass.Object.LacksSchema = !pass.Object.Checked
	},
}

var duplicateObject = &rule.Rule{
	ID:      "server/duplicate-object",
	Summary: "An object should appear once.",
	Reason: "Of two objects with one kind, namespace and name, only the last is kept, and Argo CD flags the app with a " +
		"RepeatedResourceWarning.",
	Upstream: "Argo CD 3.5",
	Link:     "https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/state.go",
	WayOut:   "Remove or rename one of them.",
	Phase:    rule.Judge,
	Run: func(pass *rule.Pass) {
		o := pass.Object
		if !o.IsNamed() {
			return
		}
		for _, first := range pass.Objects.Copies(o.Kind().GroupKind(), inventory.KeyOf(o)) {
			if first == o {
				return
			}
			if first.IsNamed() && pass.InSameApp(first) {
				pass.Report(manifest.Field{}, rule.Warning("the same object is also at %s; only the last is kept", first.Position(nil)))
				return
			}
		}
	},
}
