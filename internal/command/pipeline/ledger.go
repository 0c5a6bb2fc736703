package pipeline

import (
	"crypto/sha256"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ledger has a digest of the objects in each area, in their order. One serves all the clusters of a group, and its base.
type ledger map[reads.Area]cache.Digest

// crds counts as read by every app, since the CRDs of all apps are its schemas. So does what is unseen, which is entered there too.
var crds = reads.Kind(schema.CRDKind.GroupKind())

func ledgerOf(g *Group) ledger {
	l := ledger{}
	for _, m := range g.Members {
		for _, unseen := range m.unseen() {
			l.add(crds, cache.DigestOf(m.Cluster, unseen.App, unseen.Namespace, unseen.Name))
		}
		for i, digest := range m.digests {
			for _, area := range reads.AreasOf(m.App.Name, m.Result.Objects[i]) {
				l.add(area, digest)
			}
		}
	}
	if g.Base != nil {
		for _, m := range g.Base.Members {
			l.addBase(m)
		}
	}
	return l
}

// addBase enters each object with its verdict, since rules ask whether it was refused before, and what was found.
func (l ledger) addBase(m *Member) {
	for i, digest := range m.digests {
		o := m.Result.Objects[i]
		for _, record := range o.Records {
			digest = digest.With(record.Rule, record.Field, fmt.Sprint(record.Severity, record.Facts, o.IsRefused))
		}
		for _, area := range reads.AreasOf(m.App.Name, o) {
			l.add(area.InBase(), digest)
		}
	}
}

func (l ledger) add(area reads.Area, digest cache.Digest) {
	before := l[area]
	l[area] = sha256.Sum256(append(before[:], digest[:]...))
}

// digestOf covers all that an app has read.
func (l ledger) digestOf(areas []reads.Area) []byte {
	hash := sha256.New()
	for _, area := range append(slices.Clip(areas), crds, crds.InBase()) {
		digest := l[area]
		hash.Write(digest[:])
	}
	return hash.Sum(nil)
}

// addDigests covers all that the rules of another app can learn of each edited object.
func (m *Member) addDigests(g *Group) {
	m.digests = nil
	if m.Result == nil {
		return
	}
	portable := g.portable()
	for _, o := range m.Result.Objects {
		m.digests = append(m.digests, m.terms.With(portable.Replace(describe(o, m.App.Unstable)), fmt.Sprintf("%s", o.Fingerprint())))
	}
}

func describe(o *manifest.Object, unstable manifest.Unstable) string {
	position := o.Position(nil)
	// One added line moves all later objects. Only a broken CRD or policy has its line named in the findings of other apps.
	if kind := o.Kind(); kind != schema.CRDKind && kind.Group != registrationv1.GroupName {
		position.Line = 0
	}
	return fmt.Sprintf("%#v %#v %v %v", position, o.Route(), o.Dropped(), unstable[o.Ref()])
}
