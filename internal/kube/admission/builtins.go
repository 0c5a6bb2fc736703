package admission

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/networking"
	"k8s.io/kubernetes/pkg/apis/storage"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

// The steps in this file never refuse. They fill in what policies and quotas then see.

var (
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingressClassKind = schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
)

// serviceAccount mounts the token. The server's own plugin cannot be used, since it needs the ServiceAccount.
type serviceAccount struct{ noop }

func (serviceAccount) mutate(_ context.Context, r *review) {
	pod, isPod := r.object.(*core.Pod)
	if !isPod {
		return
	}
	if _, isMirror := pod.Annotations[core.MirrorPodAnnotationKey]; isMirror {
		return
	}
	spec := &pod.Spec
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, serviceaccount.DefaultServiceAccountName)
	if !*cmp.Or(spec.AutomountServiceAccountToken, new(!r.assumed.withoutToken)) {
		return
	}
	const name = serviceaccount.ServiceAccountVolumeName + "-" + nameSuffix
	mount := core.VolumeMount{Name: name, ReadOnly: true, MountPath: serviceaccount.DefaultAPITokenMountPath}
	isNeeded := false
	for _, containers := range [][]core.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if !slices.ContainsFunc(containers[i].VolumeMounts, func(m core.VolumeMount) bool { return m.MountPath == mount.MountPath }) {
				containers[i].VolumeMounts = append(containers[i].VolumeMounts, mount)
				isNeeded = true
			}
		}
	}
	if isNeeded && !slices.ContainsFunc(spec.Volumes, func(v core.Volume) bool { return v.Name == name }) {
		source := core.VolumeSource{Projected: serviceaccount.TokenVolumeSource()}
		spec.Volumes = append(spec.Volumes, core.Volume{Name: name, VolumeSource: source})
	}
}

// defaultTolerations is the plugin DefaultTolerationSeconds.
type defaultTolerations struct{ noop }

var tolerationsPlugin = sync.OnceValue(func() *defaulttolerationseconds.Plugin {
	plugin := defaulttolerationseconds.NewDefaultTolerationSeconds()
	plugin.InspectFeatureGates(nil)
	return plugin
})

func (defaultTolerations) mutate(ctx context.Context, r *review) {
	if _, isPod := r.object.(*core.Pod); isPod {
		_ = tolerationsPlugin().Admit(ctx, r.attributes(), nil) // It fails only for another kind.
	}
}

// storageProtection is the plugin StorageObjectInUseProtection.
type storageProtection struct{ noop }

func (storageProtection) mutate(_ context.Context, r *review) {
	var finalizer string
	switch r.object.(type) {
	case *core.PersistentVolumeClaim:
		finalizer = "kubernetes.io/pvc-protection"
	case *core.PersistentVolume:
		finalizer = "kubernetes.io/pv-protection"
	case *storage.VolumeAttributesClass:
		finalizer = "kubernetes.io/vac-protection"
	}
	if metadata := metadataOf(r.object); finalizer != "" && !slices.Contains(metadata.GetFinalizers(), finalizer) {
		metadata.SetFinalizers(append(metadata.GetFinalizers(), finalizer))
	}
}

type defaultStorageClass struct{ noop }

func loadDefaultStorageClass(c *Chain) step {
	for _, class := range load[storagev1.StorageClass](c, storageClassKind) {
		has := func(annotation string) bool { return class.value.Annotations[annotation] == "true" }
		if has("storageclass.kubernetes.io/is-default-class") || has("storageclass.beta.kubernetes.io/is-default-class") {
			c.defaultStorageClass = class.name
			c.isInUse = true
		}
	}
	return defaultStorageClass{}
}

// DefaultStorageClass returns the class that a new claim gets if it names none, or "".
func (c *Chain) DefaultStorageClass() string { return c.defaultStorageClass }

func (defaultStorageClass) mutate(_ context.Context, r *review) {
	if claim, isClaim := r.object.(*core.PersistentVolumeClaim); isClaim {
		setDefaultClass(r, &claim.Spec.StorageClassName, corev1.BetaStorageClassAnnotation, r.chain.defaultStorageClass)
	}
}

type defaultIngressClass struct {
	noop
	name string
}

func loadDefaultIngressClass(c *Chain) step {
	var s defaultIngressClass
	for _, class := range load[networkingv1.IngressClass](c, ingressClassKind) {
		if class.value.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			s.name = class.name
		}
	}
	return s
}

func (s defaultIngressClass) mutate(_ context.Context, r *review) {
	if ingress, isIngress := r.object.(*networking.Ingress); isIngress {
		setDefaultClass(r, &ingress.Spec.IngressClassName, "kubernetes.io/ingress.class", s.name)
	}
}

// setDefaultClass sets a field, unless the object names its class there or in the older annotation.
func setDefaultClass(r *review, field **string, annotation, class string) {
	_, isAnnotated := metadataOf(r.object).GetAnnotations()[annotation]
	if *field == nil && !isAnnotated && class != "" {
		*field = &class
	}
}
