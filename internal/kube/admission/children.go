package admission

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// These are placeholders for what a controller generates.
const (
	templateHash = "5d9c7b8f6x"
	nameSuffix   = "x7zq9"
	ownerUID     = "00000000-0000-4000-8000-70726561646d"
)

var replicaSetKind = schema.FromAPIVersionAndKind("apps/v1", "ReplicaSet")

// children returns the requests that a workload's controller makes once the workload is stored: a Pod and its claims.
func (r *review) children() []*review {
	if r.Template == nil {
		return nil
	}
	stored, err := r.encode(r.object, r.Kind.Version)
	if err != nil {
		return nil
	}
	workload := manifest.Field{Value: stored, Exists: true}
	template, _ := r.Template.In(stored)
	pod := podOf(r.Kind, workload, manifest.Field{Value: template, Exists: true})
	if pod == nil {
		return nil
	}
	children := []*review{r.child(Pods, r.Template, Request{Kind: podKind, Type: r.chain.pod, Object: pod})}
	if r.old == nil { // A StatefulSet that exists has made its claims.
		for _, template := range claimTemplates(r.Kind, workload) {
			claim := childOf(claimKind, template)
			claim["metadata"].(map[string]any)["name"] = claimName(workload, template)
			addLabels(claim, workload.Get("spec", "selector", "matchLabels").Map())
			children = append(children, r.child(Claims, template.Path, Request{Kind: claimKind, Type: r.chain.claim, Object: claim}))
		}
	}
	return slices.DeleteFunc(children, func(child *review) bool { return child == nil })
}

// child starts a controller's request, whose template is at base. It returns nil if the object cannot be decoded.
func (r *review) child(target Target, base manifest.Path, request Request) *review {
	assumed := r.assumed
	assumed.isClientSide = false
	assumed.marks = nil
	request.Namespace, request.Destination = r.Namespace, r.Destination
	child := r.chain.start(assumed, request)
	if child != nil {
		child.target, child.base = target, base
		child.mayHaveSecret = r.mayHaveSecret
	}
	return child
}

// ofParent turns a finding about a controller's request into one about the workload.
func (r *review) ofParent(f Finding, parent *review) Finding {
	f.Target = r.target
	f.Path = slices.Concat(r.base, f.Path)
	if f.Effect == Refused {
		f.AddDoubt(parent.Doubt)
		if r.target == Claims {
			f.AddDoubt("the claims may exist already")
		}
	}
	return f
}

func childOf(kind schema.GroupVersionKind, template manifest.Field) map[string]any {
	metadata := map[string]any{}
	for _, key := range []string{"labels", "annotations", "finalizers"} {
		if value := template.Get("metadata", key); value.IsSet() {
			metadata[key] = runtime.DeepCopyJSONValue(value.Value)
		}
	}
	spec := runtime.DeepCopyJSONValue(template.Get("spec").Value)
	return map[string]any{"apiVersion": kind.Version, "kind": kind.Kind, "metadata": metadata, "spec": spec}
}

func addLabels(object, labels map[string]any) {
	metadata := object["metadata"].(map[string]any)
	all := map[string]any{}
	maps.Copy(all, labels)
	maps.Copy(all, manifest.Field{Value: metadata["labels"]}.Map())
	metadata["labels"] = all
}

// podOf returns the Pod that a controller would create, with the owner and labels that policies look for.
func podOf(kind schema.GroupVersionKind, workload, template manifest.Field) map[string]any {
	if template.Get("spec").Map() == nil {
		return nil
	}
	pod := childOf(podKind, template)
	metadata := pod["metadata"].(map[string]any)
	owner, ownerName := kind, workload.Get("metadata", "name").Text()
	labels := map[string]any{}
	switch kind.Kind {
	case "Deployment":
		owner, ownerName = replicaSetKind, ownerName+"-"+templateHash
		labels["pod-template-hash"] = templateHash
	case "Rollout":
		owner, ownerName = replicaSetKind, ownerName+"-"+templateHash
		labels["rollouts-pod-template-hash"] = templateHash
	case "DeploymentConfig":
		owner, ownerName = schema.FromAPIVersionAndKind("v1", "ReplicationController"), ownerName+"-1"
	case "CronJob":
		owner, ownerName = kind.GroupVersion().WithKind("Job"), ownerName+"-29000000"
		labels["job-name"], labels["batch.kubernetes.io/job-name"] = ownerName, ownerName
		labels["controller-uid"], labels["batch.kubernetes.io/controller-uid"] = ownerUID, ownerUID
	case "DaemonSet":
		labels = map[string]any{"controller-revision-hash": templateHash, "pod-template-generation": "1"}
	case "StatefulSet":
		labels = map[string]any{"controller-revision-hash": templateHash, "apps.kubernetes.io/pod-index": "0"}
		labels["statefulset.kubernetes.io/pod-name"] = ownerName + "-0"
		metadata["name"] = ownerName + "-0"
		addClaims(pod, workload, claimTemplates(kind, workload))
	}
	addLabels(pod, labels)
	metadata["generateName"] = ownerName + "-"
	metadata["ownerReferences"] = []any{map[string]any{
		"apiVersion": owner.GroupVersion().String(), "kind": owner.Kind, "name": cmp.Or(ownerName, nameSuffix), "uid": ownerUID,
		"controller": true, "blockOwnerDeletion": true,
	}}
	return pod
}

func claimTemplates(kind schema.GroupVersionKind, workload manifest.Field) []manifest.Field {
	if kind.Kind != "StatefulSet" {
		return nil
	}
	return workload.Get("spec", "volumeClaimTemplates").Items()
}

func claimName(workload, template manifest.Field) string {
	return template.Get("metadata", "name").Text() + "-" + workload.Get("metadata", "name").Text() + "-0"
}

// addClaims gives the Pod a volume for each claim. Other volumes keep their positions, since findings point at them.
func addClaims(pod map[string]any, workload manifest.Field, templates []manifest.Field) {
	spec := pod["spec"].(map[string]any)
	for _, template := range templates {
		name := template.Get("metadata", "name").Text()
		volume := map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": claimName(workload, template)}}
		volumes, _ := spec["volumes"].([]any)
		if i := slices.IndexFunc(volumes, func(v any) bool { return manifest.Field{Value: v}.Get("name").Text() == name }); i >= 0 {
			volumes[i] = volume
		} else {
			spec["volumes"] = append(volumes, volume)
		}
	}
}
