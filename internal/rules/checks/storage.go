package checks

import (
	"cmp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// StorageClass is what is known of a claim's class.
type StorageClass struct {
	Name, Provisioner string
	WaitsForConsumer  bool
}

// usualClasses are as EKS, GKE, AKS, k3s, OpenEBS, Longhorn, Rook and some hosts install them, or as their guides name them.
var usualClasses = []StorageClass{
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

// MakesDisks reports whether the class has one of the [diskDrivers].
func (c StorageClass) MakesDisks() bool {
	return slices.ContainsFunc(diskDrivers, func(driver string) bool { return strings.HasSuffix(c.Provisioner, driver) })
}

// AttachesToOneNode is false for a local volume, which draws every Pod to its node, and for a network file system.
func (c StorageClass) AttachesToOneNode() bool {
	// Some of these also make shared volumes, for a claim that asks for one.
	words := []string{"longhorn", "vsphere", "proxmox", "iscsi", "block", "csi.san.synology", "csi.exoscale", "csi.civo", "csi.upcloud"}
	return c.MakesDisks() || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.Provisioner, word) })
}

// StorageClassOf takes the spec of a claim or of a claim's template. It returns the zero class for one that is not known.
func StorageClassOf(pass *rule.Pass, spec manifest.Field) StorageClass {
	kind, stated := inventory.StorageClass, spec.Get("storageClassName")
	live := Live(pass, kind)
	found := cmp.Or(pass.Objects.LookUpAnywhere(kind, stated.Text()), live.LookUpAnywhere(kind, stated.Text()))
	if !stated.IsSet() {
		found = cmp.Or(defaultClass(pass.Objects), defaultClass(live))
	}
	if found != nil {
		waits := found.Get("volumeBindingMode").Text() == string(storagev1.VolumeBindingWaitForFirstConsumer)
		return StorageClass{found.Name(), found.Get("provisioner").Text(), waits}
	}
	if i := slices.IndexFunc(usualClasses, func(c StorageClass) bool { return c.Name == stated.Text() }); i >= 0 {
		return usualClasses[i]
	}
	return StorageClass{}
}

func defaultClass(objects inventory.Inventory) *manifest.Object {
	for _, o := range objects.OfKind(inventory.StorageClass) {
		if o.Annotation("storageclass.kubernetes.io/is-default-class") == "true" {
			return o
		}
	}
	return nil
}
