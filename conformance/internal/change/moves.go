package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/internal/manifest"
)

// kind is a valid object with what can be done to it. Each edit is a JSON pointer, a space and a value in YAML.
type kind struct {
	// manifest takes the object's name and the scenario's.
	manifest                  string
	mutable, immutable, slips []string
}

const (
	container   = "/spec/template/spec/containers/0"
	podTemplate = "template: {metadata: {labels: {app: shop}}, spec: {%scontainers: [{name: main, image: 'shop:1'}]}}"
	selector    = "selector: {matchLabels: {app: shop}}, "
)

var (
	podEdits = []string{container + "/image shop:2", container + "/resources {requests: {cpu: '0.5'}}", "/spec/replicas 3"}
	podSlips = []string{
		container + "/env [{name: A, value: a}, {name: A, value: b}]", container + "/env [{name: PORT, value: 80}]",
		container + "/ports [{name: a, containerPort: 80}, {name: b, containerPort: 80}]", container + "/pullPolicy Always",
		container + "/resources null",
	}
)

var kinds = map[string]kind{
	"ConfigMap": {
		manifest:  "{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {owner: %[2]s}}",
		mutable:   []string{"/data/owner other", "/metadata/labels {tier: gold}"},
		immutable: []string{"/metadata/labels {tier: not valid}"},
		slips:     []string{"/data/port 80", "/data/empty null", "/metadata/annotations/note null", "/date {a: b}"},
	},
	"Secret": {
		manifest:  "{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, type: Opaque, stringData: {owner: %[2]s}}",
		mutable:   []string{"/stringData/owner other"},
		immutable: []string{"/type example.com/token"},
		slips:     []string{"/metadata/labels null", "/Type Opaque"},
	},
	"Service": {
		manifest:  "{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {selector: {app: %[2]s}, ports: [{name: web, port: 80}]}}",
		mutable:   []string{"/spec/ports/0/port 81", "/spec/sessionAffinity ClientIP"},
		immutable: []string{"/spec/clusterIP None"},
		slips:     []string{"/spec/ports [{name: web, port: 80}, {name: quic, port: 80, protocol: UDP}]", "/spec/ports/0/target 80"},
	},
	"Deployment": {
		manifest:  workload("apps/v1", "Deployment", selector+fmt.Sprintf(podTemplate, "")),
		mutable:   append(slices.Clip(podEdits), "/spec/strategy {type: Recreate}"),
		immutable: []string{"/spec/selector/matchExpressions [{key: app, operator: Exists}]"},
		slips:     podSlips,
	},
	"StatefulSet": {
		manifest: workload("apps/v1", "StatefulSet", selector+fmt.Sprintf(podTemplate, "")+", serviceName: shop, volumeClaimTemplates: "+
			"[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"),
		mutable:   podEdits,
		immutable: []string{"/spec/serviceName store", "/spec/volumeClaimTemplates/0/spec/resources/requests/storage 2Gi"},
		slips:     podSlips,
	},
	"Job": {
		manifest:  workload("batch/v1", "Job", fmt.Sprintf(podTemplate, "restartPolicy: Never, ")),
		mutable:   []string{"/spec/parallelism 2", "/spec/activeDeadlineSeconds 600"},
		immutable: podEdits[:1],
		slips:     podSlips[3:],
	},
	"RoleBinding": {
		manifest: "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s}, " +
			"subjects: [{kind: Group, name: %[2]s}], roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}",
		mutable:   []string{"/subjects/0/name other"},
		immutable: []string{"/roleRef/name edit"},
		slips:     []string{"/subjects/0/group shop"},
	},
}

var kindNames = slices.Sorted(maps.Keys(kinds))

func workload(apiVersion, kind, spec string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: %[1]s, labels: {owner: %[2]s}}, spec: {" + spec + "}}"
}

func (d draft) parse(text string) object.Edit {
	pointer, value, _ := strings.Cut(text, " ")
	var path manifest.Path
	for key := range strings.SplitSeq(pointer[1:], "/") {
		if key == "0" {
			path = path.Index(0)
		} else {
			path = path.Key(key)
		}
	}
	return object.Edit{Path: path, Value: object.One(d.t, "{apiVersion: v1, kind: Edit, value: "+value+"}")["value"]}
}

const (
	hookKey    = "argocd.argoproj.io/hook"
	optionsKey = "argocd.argoproj.io/sync-options"
)

func annotation(key, value string) object.Edit {
	return object.Edit{Path: manifest.Keys("metadata", "annotations", key), Value: value}
}

// moves are made in this order, so that none undoes what a later one needs.
var moves = []struct {
	name string
	make func(draft)
}{
	{"edit", func(d draft) {
		file, of := d.pick()
		edit(file, d.parse(oneOf(d, of.mutable)), oneOf(d, []*Revision{d.Change, d.Change, d.Base}))
	}},
	{"immutable", editImmutable},
	{"ignore", ignoreAnEdit},
	{"slip", func(d draft) {
		file, of := d.pick()
		edit(file, d.parse(oneOf(d, of.slips)), d.somewhere()...)
	}},
	{"way", func(d draft) {
		file, _ := d.pick()
		ways := []string{"ServerSideApply=true", "ServerSideApply=false", "Replace=true", "Force=true", "Force=true,Replace=true"}
		edit(file, annotation(optionsKey, oneOf(d, ways)), d.somewhere()...)
	}},
	{"option", toggleOption},
	{"hook", markAsHook},
	{"generated name", func(d draft) {
		// kustomize takes no object without a name.
		if d.Source != Kustomization {
			file := d.add("ConfigMap", d.Change)
			metadata := oneOf(d, []string{"{generateName: a-}", "{generateName: a-, annotations: {" + hookKey + ": PreSync}}"})
			edit(file, d.parse("/metadata "+metadata), d.Change)
		}
	}},
	{"custom", changeCRD},
	{"project", func(d draft) {
		file, _ := d.pick()
		kind := d.Change.Objects[file].GroupVersionKind()
		narrowing := d.parse("/_ " + oneOf(d, []string{
			fmt.Sprintf("{namespaceResourceBlacklist: [{group: %q, kind: %s}]}", kind.Group, kind.Kind), "{clusterResourceWhitelist: []}",
			"{namespaceResourceWhitelist: [{group: '', kind: '*'}]}", "{destinations: [{server: '*', namespace: " + d.Name + "}]}",
		}))
		maps.Copy(d.Change.Project, narrowing.Value.(map[string]any))
	}},
	{"namespace", func(d draft) {
		d.Change.Namespace += "-next"
		if d.chance(0.4) {
			d.Change.Options = slices.DeleteFunc(d.Change.Options, func(option string) bool { return option == "CreateNamespace=true" })
		}
	}},
	{"labels", func(d draft) {
		d.Change.NamespaceLabels = map[string]any{"team": oneOf(d, []string{"shop", "shop", "not valid"})}
	}},
	{"remove", func(d draft) {
		file, _ := d.pick()
		if d.chance(0.5) {
			edit(file, annotation(optionsKey, oneOf(d, []string{"Prune=false", "Prune=true", "Delete=false"})), d.Base)
		}
		delete(d.Change.Objects, file)
	}},
	{"remove app", func(d draft) {
		if file, _ := d.pick(); d.chance(0.5) {
			edit(file, annotation(optionsKey, oneOf(d, []string{"Delete=false", "Delete=true"})), d.Base)
		}
		// The project has to outlive the app as it was.
		d.Change.IsRemoved, d.Change.Project = true, d.Base.Project
	}},
}

func editImmutable(d draft) {
	file, of := d.pick()
	edit(file, d.parse(oneOf(d, of.immutable)), d.Change)
	if d.chance(0.5) {
		edit(file, annotation(optionsKey, oneOf(d, []string{"Force=true", "Force=true,Replace=true"})), d.somewhere()...)
	}
}

func ignoreAnEdit(d draft) {
	file, of := d.pick()
	text := oneOf(d, slices.Concat(of.immutable, of.immutable, of.mutable))
	edit(file, d.parse(text), d.Change)
	pointer, _, _ := strings.Cut(text, " ")
	kind := d.Change.Objects[file].GroupVersionKind()
	entry := map[string]any{"kind": kind.Kind, "name": file, "jsonPointers": []any{pointer}}
	if d.chance(0.4) {
		delete(entry, "jsonPointers")
		entry["jqPathExpressions"] = []any{strings.NewReplacer("/0", "[0]", "/", ".").Replace(pointer)}
	}
	if kind.Group != "" {
		entry["group"] = kind.Group
	}
	d.Change.Ignored = append(d.Change.Ignored, entry)
	if d.chance(0.7) {
		d.Change.Options = append(d.Change.Options, "RespectIgnoreDifferences=true")
	}
}

func toggleOption(d draft) {
	option := oneOf(d, []string{"ServerSideApply=true", "ServerSideApply=true", "Replace=true", "ApplyOutOfSyncOnly=true"})
	if i := slices.Index(d.Change.Options, option); i >= 0 {
		d.Change.Options = slices.Delete(d.Change.Options, i, i+1)
	} else {
		d.Change.Options = append(d.Change.Options, option)
	}
}

// markAsHook keeps to the first phase. In a later one the outcome depends on whether the sync prunes, which is not in these files.
func markAsHook(d draft) {
	name := oneOf(d, []string{"Secret", "RoleBinding"})
	file, in := d.add(name, d.Base, d.Change), d.somewhere()
	edit(file, oneOf(d, []object.Edit{
		annotation(hookKey, "PreSync"), annotation(hookKey, "PreSync"), annotation(hookKey, "Skip"),
		annotation("helm.sh/hook", "pre-install,pre-upgrade"), annotation("helm.sh/hook", "test"),
	}), in...)
	if d.chance(0.4) {
		edit(file, annotation(hookKey+"-delete-policy", oneOf(d, []string{"HookSucceeded", "HookFailed"})), in...)
	}
	edit(file, d.parse(oneOf(d, slices.Concat(kinds[name].immutable, kinds[name].mutable))), d.Change)
}

func changeCRD(d draft) {
	const properties = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	for _, r := range []*Revision{d.Base, d.Change} {
		r.Objects["crd"] = object.One(d.t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bowls.%[1]s.example.com}
spec:
  group: %[1]s.example.com
  scope: Namespaced
  names: {kind: Bowl, plural: bowls}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: 9}}}}}}
`, d.Name))
		r.Objects["bowl"] = object.One(d.t, "{apiVersion: "+d.Name+".example.com/v1, kind: Bowl, metadata: {name: soup}, spec: {size: 1}}")
	}
	switch d.random.IntN(4) {
	case 0:
		edit("bowl", d.parse(oneOf(d, []string{"/spec/size 2", "/spec/size 10"})), d.Change)
	case 1:
		delete(d.Change.Objects, "crd")
	default:
		edit("crd", d.parse(properties+"/lid {type: boolean}"), d.Change)
		edit("bowl", d.parse("/spec/lid true"), d.Change)
	}
}
