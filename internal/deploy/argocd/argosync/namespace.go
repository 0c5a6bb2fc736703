package argosync

import (
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// NamespaceTask is the Namespace that a sync with CreateNamespace=true applies first, unless the app has one of that name.
// See https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/sync_namespace.go.
type NamespaceTask struct {
	Name     string
	Manifest map[string]any
	// IsManaged says that every sync applies it. Any other is applied only if the cluster lacks it.
	IsManaged bool
	// At is the field of the Application that asks for it.
	At manifest.Path
}

// NamespaceTask returns false if the Application asks for none.
func (d *Deployer) NamespaceTask() (task NamespaceTask, exists bool) {
	name := d.Application.Destination().Namespace
	if !slices.Contains(d.Options, "CreateNamespace=true") || name == "" || manifest.MayBePlaceholder(name) {
		return task, false
	}
	metadata := map[string]any{"name": name}
	task = NamespaceTask{
		Name: name, Manifest: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
		At: manifest.Keys("spec", "destination", "namespace"),
	}
	if managed := d.managedMetadata(); managed.IsSet() {
		task.IsManaged, task.At = true, managed.Path
		annotations := map[string]any{}
		for key, value := range managed.Get("annotations").TextMap() {
			annotations[key] = value
		}
		annotations[OptionsAnnotation] = "ServerSideApply=true"
		metadata["annotations"] = annotations
		if labels := managed.Get("labels"); labels.Len() > 0 {
			metadata["labels"] = labels.Value
		}
	}
	return task, true
}

func (d *Deployer) managedMetadata() manifest.Field {
	return d.Application.Get("spec", "syncPolicy", "managedNamespaceMetadata")
}
