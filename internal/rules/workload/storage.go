package workload

import (
	"cmp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var kindStorageClass = schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}

// class is what is known of a StorageClass.
type class struct {
	name, provisioner string
	waitsForConsumer  bool
}

// usualClasses are as EKS, GKE, AKS, k3s, OpenEBS, Longhorn, Rook and some hosts install them, or as their guides name them.
var usualClasses = []class{
	{"gp2", "ebs.csi.aws.com", true},
	{"gp3", "ebs.csi.aws.com", false},
	{"gp3-csi", "ebs.csi.aws.com", true},
	{"standard-rwo", "pd.csi.storage.gke.io", true},
	{"premium-rwo", "pd.csi.storage.gke.io", true},
	{"managed-csi", "disk.csi.azure.com", true},
	{"managed-csi-premium", "disk.csi.azure.com", true},
	{"local-path", "rancher.io/local-path", true},
	{"openebs-hostpath", "openebs.io/local", true},
	{"longhorn", "driver.longhorn.io", false},
	{"rook-ceph-block", "rbd.csi.ceph.com", false},
	{"ceph-block", "rbd.csi.ceph.com", false},
	{"do-block-storage", "dobs.csi.digitalocean.com", false},
	{"hcloud-volumes", "csi.hetzner.cloud", true},
}

// diskDrivers make a disk that attaches to one node at a time, and has no ReadWriteMany file system. Rook gives its driver a prefix.
var diskDrivers = []string{
	"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs", "pd.csi.storage.gke.io", "kubernetes.io/gce-pd",
	"disk.csi.azure.com", "kubernetes.io/azure-disk", "cinder.csi.openstack.org", "rbd.csi.ceph.com", "dobs.csi.digitalocean.com",
	"csi.hetzner.cloud", "linodebs.csi.linode.com", "csi.scaleway.com", "blockvolume.csi.oraclecloud.com", "diskplugin.csi.alibabacloud.com",
}

func (c class) makesDisks() bool {
	return slices.ContainsFunc(diskDrivers, func(driver string) bool { return strings.HasSuffix(c.provisioner, driver) })
}

// attachesToOneNode is false for a local volume, which draws every Pod to its node, and for a network file system.
func (c class) attachesToOneNode() bool {
	// Some of these also make shared volumes, for a claim that asks for one.
	words := []string{"longhorn", "vsphere", "proxmox", "iscsi", "block", "csi.san.synology", "csi.exoscale", "csi.civo", "csi.upcloud"}
	return c.makesDisks() || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.provisioner, word) })
}

// classOf takes the spec of a claim or of a claim's template. It returns the zero class for one that is not known.
func classOf(pass *rule.Pass, spec manifest.Field) class {
	live, stated := checks.Live(pass, kindStorageClass), spec.Get("storageClassName")
	found := cmp.Or(pass.Objects.LookUpAnywhere(kindStorageClass, stated.Text()), live.LookUpAnywhere(kindStorageClass, stated.Text()))
	if !stated.IsSet() {
		found = cmp.Or(defaultClass(pass.Objects), defaultClass(live))
	}
	if found != nil {
		waits := found.Get("volumeBindingMode").Text() == string(storagev1.VolumeBindingWaitForFirstConsumer)
		return class{found.Name(), found.Get("provisioner").Text(), waits}
	}
	if i := slices.IndexFunc(usualClasses, func(c class) bool { return c.name == stated.Text() }); i >= 0 {
		return usualClasses[i]
	}
	return class{}
}

func defaultClass(objects inventory.Inventory) *manifest.Object {
	for _, o := range objects.OfKind(kindStorageClass) {
		if o.Annotation("storageclass.kubernetes.io/is-default-class") == "true" {
			return o
		}
	}
	return nil
}
