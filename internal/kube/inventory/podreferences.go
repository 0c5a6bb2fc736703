package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

func podReferences(workload *manifest.Object) []Reference {
	spec := PodTemplateOf(workload).Get("spec")
	account := spec.Get("serviceAccountName")
	if account.IsBlankText() {
		account = spec.Get("serviceAccount")
	}
	var found []Reference
	// Every namespace has this one.
	if account.Text() != "default" {
		found = append(found, referenceTo(ServiceAccount, account))
	}
	for _, name := range spec.Select("imagePullSecrets[].name") {
		found = append(found, Reference{Target: Target{Kind: Secret}, At: name, IsOptional: true})
	}
	mounts := map[string][]manifest.Field{}
	for _, container := range ContainersOf(workload) {
		found = append(found, dataReferences(ConfigMap, container.Select("env[].valueFrom.configMapKeyRef", "envFrom[].configMapRef"))...)
		found = append(found, dataReferences(Secret, container.Select("env[].valueFrom.secretKeyRef", "envFrom[].secretRef"))...)
		for _, mount := range container.Select("volumeMounts[]", "volumeDevices[]") {
			name := mount.Get("name").Text()
			mounts[name] = append(mounts[name], mount)
		}
	}
	templates := workload.Get("spec").Select("volumeClaimTemplates[].metadata.name")
	for _, volume := range spec.Select("volumes[]") {
		name := volume.Get("name").Text()
		// A StatefulSet's claim template takes the place of a volume with its name.
		if !slices.ContainsFunc(templates, func(template manifest.Field) bool { return template.Text() == name }) {
			found = append(found, volumeReferences(volume, mounts[name])...)
		}
	}
	return found
}

func volumeReferences(volume manifest.Field, mounts []manifest.Field) []Reference {
	found := slices.Concat(
		dataReferences(ConfigMap, volume.Select("configMap", "projected.sources[].configMap")),
		dataReferences(Secret, volume.Select("secret", "projected.sources[].secret")),
	)
	for i := range found {
		// The kubelet does not set up a volume that no container mounts.
		found[i].IsOptional = found[i].IsOptional || len(mounts) == 0
	}
	// With items or projections, a subPath names a file of the volume and not a key.
	if len(found) == 1 && len(found[0].Keys) == 0 && !volume.Get("projected").IsSet() {
		for _, mount := range mounts {
			found[0].SubPaths = append(found[0].SubPaths, mount.Select("subPath")...)
		}
	}
	for _, name := range volume.Select("persistentVolumeClaim.claimName") {
		found = append(found, referenceTo(Claim, name))
	}
	return found
}

func dataReferences(kind schema.GroupKind, sources []manifest.Field) []Reference {
	var found []Reference
	for _, source := range sources {
		name := source.Get("name")
		if source.Map()["secretName"] != nil {
			name = source.Get("secretName")
		}
		isOptional := source.Get("optional").IsTrue()
		found = append(found, Reference{
			Target: Target{Kind: kind}, At: name, Keys: source.Select("key", "items[].key"), IsOptional: isOptional, MayBeAbsent: isOptional,
		})
	}
	return found
}
