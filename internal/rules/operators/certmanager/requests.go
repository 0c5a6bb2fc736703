package certmanager

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	issuerAnnotation        = apiGroup + "/issuer"
	clusterIssuerAnnotation = apiGroup + "/cluster-issuer"
	kindAnnotation          = apiGroup + "/issuer-kind"
	groupAnnotation         = apiGroup + "/issuer-group"

	neverIssued = "no certificate is issued"
)

// requesterKinds ask for a certificate: by their spec, or by an annotation.
var requesterKinds = []schema.GroupKind{inventory.Certificate, inventory.Ingress, inventory.Gateway}

// issuerOf returns the field that names an object's issuer, and the issuer's kind. The name is blank for another project's issuer.
func issuerOf(o *manifest.Object) (name manifest.Field, kind string) {
	if o.Kind().GroupKind() == inventory.Certificate {
		if reference := o.Get("spec", "issuerRef"); isOwnIssuer(reference.Get("group").Text()) {
			return reference.Get("name"), reference.Get("kind").Text()
		}
		return name, ""
	}
	switch {
	case !isOwnIssuer(o.Annotation(groupAnnotation)):
	case o.Annotation(clusterIssuerAnnotation) != "":
		return o.Get("metadata", "annotations", clusterIssuerAnnotation), issuers.ClusterWide.Kind
	case o.Annotation(issuerAnnotation) != "":
		return o.Get("metadata", "annotations", issuerAnnotation), o.Annotation(kindAnnotation)
	}
	return name, ""
}

var issuerRef = &rule.Rule{
	ID:      "cert-manager/issuer-ref",
	Summary: "Warns of an issuer that the input has only as the other kind, or under nearly that name.",
	Reason: "An issuerRef with no kind, and the annotation cert-manager.io/issuer, mean an Issuer of the same namespace and never a ClusterIssuer. " +
		"The request then waits forever. An issuer that is merely absent is not reported.",
	Upstream: upstream,
	Link:     source + "pkg/issuer/helper.go",
	WayOut:   "Correct the issuer's name or kind.",
	Phase:    rule.Judge,
	Kinds:    requesterKinds,
	Reads:    issuers.Kinds(),
	Run: func(pass *rule.Pass) {
		name, kind := issuerOf(pass.Object)
		issuers.CheckReference(pass, name, kind, neverIssued)
	},
}

var sharedSecret = &rule.Rule{
	ID:       "cert-manager/shared-secret",
	Summary:  "Warns of two Certificates with one secretName.",
	Reason:   "cert-manager issues only for the one that owns the Secret, and the other never becomes Ready. Older releases reissue both without end.",
	Upstream: upstream,
	Link:     source + "internal/controller/certificates/certificates.go",
	WayOut:   "Give each Certificate a secretName of its own.",
	Phase:    rule.Judge,
	Kinds:    certificates,
	Run: func(pass *rule.Pass) {
		other := checks.EarlierClaimant(pass, "Certificates by Secret", func(o *manifest.Object) (inventory.Key, bool) {
			return inventory.SecretMadeBy(o), o.Get("spec", "secretName").Text() != ""
		})
		if other != nil {
			checks.Report(pass, pass.Get("spec", "secretName"), rule.Warning("%s writes this Secret too, so only one of them is issued", other.Ref()))
		}
	},
}

var ingressTLS = &rule.Rule{
	ID:      "cert-manager/ingress",
	Summary: "Warns of an Ingress that asks for a certificate in a way that cert-manager skips.",
	Reason: "With only an Event, cert-manager skips a tls entry that has no hosts or no secretName. It skips the whole Ingress if two entries have one secretName, " +
		"or if cert-manager.io/cluster-issuer stands beside another annotation that chooses the issuer.",
	Upstream: upstream,
	Link:     source + "pkg/controller/certificate-shim/sync.go",
	WayOut:   "Give each tls entry hosts and a secretName of its own, and name the issuer in one way.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Ingress},
	Run:      checkIngress,
}

func checkIngress(pass *rule.Pass) {
	o := pass.Object
	if cmp.Or(o.Annotation(issuerAnnotation), o.Annotation(clusterIssuerAnnotation)) == "" {
		return
	}
	annotations, entries := pass.Get("metadata", "annotations"), pass.Get("spec", "tls").Items()
	for _, key := range []string{issuerAnnotation, kindAnnotation, groupAnnotation} {
		if at := annotations.Get(key); at.IsSet() && annotations.Get(clusterIssuerAnnotation).IsSet() && len(entries) > 0 {
			checks.Report(pass, at, rule.Warning("this cannot stand beside %s, so "+neverIssued, clusterIssuerAnnotation))
		}
	}
	for _, repeat := range checks.Repeats(pass.Get("spec").Select("tls[].secretName")) {
		checks.Report(pass, repeat, rule.Warning("an earlier entry has this secretName too, so "+neverIssued+" for any entry"))
	}
	for _, entry := range entries {
		if entry.Get("hosts").IsBlankList() {
			pass.Report(entry, rule.Warning("the entry has no hosts, so "+neverIssued+" for it"))
		} else if entry.Get("secretName").IsBlankText() {
			pass.Report(entry, rule.Warning("the entry has no secretName, so "+neverIssued+" for it"))
		}
	}
}
