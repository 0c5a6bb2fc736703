package deploy

import "github.com/preadmit/preadmit/internal/manifest"

// CostOfRecreating says in a sentence what is lost when an object is deleted and created anew.
func CostOfRecreating(o *manifest.Object) string {
	switch o.Kind().GroupKind().String() {
	case "StatefulSet.apps":
		return "Deleting a StatefulSet stops its Pods, unless you use --cascade=orphan; " +
			"its claims stay as they are, unless its retention policy deletes them."
	case "Deployment.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController":
		return "Deleting a " + o.Kind().Kind + " stops all its Pods at once, so it is down until the new ones are ready."
	case "Job.batch":
		return "A Job that is created anew runs again; as a hook, or with Force=true,Replace=true, it does so on every sync."
	case "Pod":
		return "Deleting a Pod stops it, and loses what is in its emptyDir volumes."
	case "PersistentVolumeClaim":
		return "Deleting a claim deletes its volume and the data on it, unless the volume's reclaim policy is Retain."
	case "PersistentVolume":
		return "A volume is deleted only once its claim is, and its data goes too unless its reclaim policy is Retain."
	case "Service":
		return "A Service that is created anew gets new addresses and node ports, and a new load balancer."
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return "Deleting a CRD deletes every object of its kind."
	case "Namespace":
		return "Deleting a Namespace deletes everything in it."
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		return "The subjects of a binding lack its rights until it is back."
	case "ConfigMap", "Secret":
		return "Running Pods keep the old content until they restart, and keys that others have added are lost."
	case "StorageClass.storage.k8s.io", "PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io",
		"IngressClass.networking.k8s.io", "CSIDriver.storage.k8s.io":
		return "What uses the " + o.Kind().Kind + " already is not deleted, but nothing new can use it until it is back."
	}
	return "Deleting it also deletes the objects that it owns, and its controller may remove what it stands for outside the cluster."
}
