package admission

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

var tolerations = sync.OnceValue(func() *defaulttolerationseconds.Plugin {
	plugin := defaulttolerationseconds.NewDefaultTolerationSeconds()
	plugin.InspectFeatureGates(nil)
	return plugin
})

func (r *review) setTolerations() {
	_ = tolerations().Admit(context.Background(), r.attributes(), nil) // It fails only for another kind.
}

// mountToken does what policies can see of the ServiceAccount plugin, which itself needs the ServiceAccount.
func (r *review) mountToken(pod *core.Pod) {
	if _, isMirror := pod.Annotations[core.MirrorPodAnnotationKey]; isMirror {
		return
	}
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, serviceaccount.DefaultServiceAccountName)
	if !*cmp.Or(pod.Spec.AutomountServiceAccountToken, new(!r.assumed.withoutToken)) {
		return
	}
	mount := core.VolumeMount{Name: serviceaccount.ServiceAccountVolumeName + "-" + nameSuffix, ReadOnly: true, MountPath: serviceaccount.DefaultAPITokenMountPath}
	isNeeded := false
	for _, containers := range [][]core.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			if !slices.ContainsFunc(container.VolumeMounts, func(m core.VolumeMount) bool { return m.MountPath == mount.MountPath }) {
				containers[i].VolumeMounts, isNeeded = append(container.VolumeMounts, mount), true //nolint:gocritic // container is a copy of containers[i].
			}
		}
	}
	if isNeeded && !slices.ContainsFunc(pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == mount.Name }) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, core.Volume{Name: mount.Name, VolumeSource: core.VolumeSource{Projected: serviceaccount.TokenVolumeSource()}})
	}
}
