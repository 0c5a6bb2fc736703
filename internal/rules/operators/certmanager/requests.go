package certmanager

import (
	"cmp"
	"slices"
	"strings"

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
		return o.Get("metadata", "annotations", clusterIssuerAnnotation), issuers.ClusterScoped.Kind
	case o.Annotation(issuerAnnotation) != "":
		return o.Get("metadata", "annotations", issuerAnnotation), o.Annotation(kindAnnotation)
	}
	return name, ""
}

var issuerRef = &rule.Rule{
	ID:      "cert-manager/issuer-ref",
	Summary: "Warns of an issuer that the change takes away, or that the input has only as the other kind or under a similar name.",
	Reason: "An issuerRef with no kind, and the annotation cert-manager.io/issuer, mean an Issuer of the same namespace and never a " +
		"ClusterIssuer. The request then waits forever. An Issuer that is merely absent is reported only by plan, where nothing makes it.",
	Upstream: upstream,
	Link:     source + "pkg/issuer/helper.go",
	WayOut:   "Correct the issuer's name or kind.",
	Phase:    rule.Judge,
	Kinds:    requesterKinds,
	Reads:    append(issuers.Kinds(), checks.LookupKinds...),
	Run: func(pass *rule.Pass) {
		name, kind := issuerOf(pass.Object)
		issuers.CheckReference(pass, name, kind, neverIssued)
	},
}

var sharedSecret = &rule.Rule{
	ID:      "cert-manager/shared-secret",
	Summary: "Warns of two Certificates with one secretName.",
	Reason: "cert-manager issues only for the one that owns the Secret, and the other never becomes Ready. Older releases reissue both " +
		"without end.",
	Upstream: upstream,
	Link:     source + "internal/controller/certificates/certificates.go",
	WayOut:   "Give each Certificate a secretName of its own.",
	Phase:    rule.Judge,
	Kinds:    certificates,
	Run: func(pass *rule.Pass) {
		other := checks.EarlierWithSame(pass, "Certificates by Secret", func(o *manifest.Object) (inventory.Key, bool) {
			return inventory.SecretMadeBy(o), o.Get("spec", "secretName").Text() != ""
		})
		if other != nil {
			at := pass.Get("spec", "secretName")
			checks.Report(pass, at, rule.Warning("%s writes this Secret too, so only one of them is issued", other.Ref()))
		}
	},
}

var ingressTLS = &rule.Rule{
	ID:      "cert-manager/ingress",
	Summary: "Warns of an Ingress or Gateway that asks for a certificate in a way that cert-manager skips.",
	Reason: "With only an Event, cert-manager skips a tls entry that has no hosts or no secretName, and a listener with no hostname. " +
		"It skips all entries if a duration is given in days, if two entries " +
		"have one secretName, or if cert-manager.io/cluster-issuer is set with another annotation that chooses the issuer.",
	Upstream: upstream,
	Link:     source + "pkg/controller/certificate-shim/sync.go",
	WayOut:   "Give each tls entry hosts and a secretName of its own, and name the issuer in one way.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Ingress, inventory.Gateway},
	Run:      checkIngress,
}

var listenerConditions = checks.Conditions{Outcome: checks.Warns(neverIssued + " for it"), Rows: []checks.Condition{
	{At: "listeners[]", If: "tls.certificateRefs !hostname", Says: "the listener has no hostname", WayOut: "Give the listener a hostname."},
}}

func checkIngress(pass *rule.Pass) {
	o := pass.Object
	if cmp.Or(o.Annotation(issuerAnnotation), o.Annotation(clusterIssuerAnnotation)) == "" {
		return
	}
	annotations := pass.Get("metadata", "annotations")
	for _, key := range []string{apiGroup + "/duration", apiGroup + "/renew-before"} {
		if at := annotations.Get(key); at.Text() != "" && checks.IsDuration(at.Text()) != "" {
			checks.Report(pass, at, rule.Warning("%s, so "+neverIssued, checks.IsDuration(at.Text())).WayOut("Give the time in hours."))
		}
	}
	if o.Kind().GroupKind() == inventory.Gateway {
		listenerConditions.Run(pass)
		return
	}
	entries := pass.Get("spec", "tls").Items()
	for _, key := range []string{issuerAnnotation, kindAnnotation, groupAnnotation} {
		if at := annotations.Get(key); at.IsSet() && annotations.Get(clusterIssuerAnnotation).IsSet() && len(entries) > 0 {
			checks.Report(pass, at, rule.Warning("this cannot stand beside %s, so "+neverIssued, clusterIssuerAnnotation))
		}
	}
	for _, repeat := range checks.Duplicates(pass.Get("spec").Select("tls[].secretName")) {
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

var acmeNames = &rule.Rule{
	ID:      "cert-manager/acme-names",
	Summary: "Warns of a name that the ACME issuer of the input cannot get a certificate for.",
	Reason: "The order stalls if no solver's dnsNames or dnsZones cover a name, or if a wildcard is left to HTTP-01. It fails if the " +
		"commonName is not among the other names. An issuer with no solvers, whose server needs no challenge, is not judged by them.",
	Upstream: upstream,
	Link:     source + "pkg/util/solverpicker/solverpicker.go",
	WayOut:   "Add a solver that covers the name, by DNS-01 for a wildcard, and repeat the commonName in dnsNames.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Certificate, inventory.Ingress},
	Reads:    issuers.Kinds(),
	Run:      checkACMENames,
}

func checkACMENames(pass *rule.Pass) {
	name, kind := issuerOf(pass.Object)
	issuer := issuers.Find(pass, name.Text(), kind)
	if name.Text() == "" || issuer == nil || !issuer.Get("spec", "acme").IsSet() {
		return
	}
	spec := pass.Get("spec")
	solvers := issuer.Get("spec", "acme", "solvers")
	others := slices.Concat(spec.Get("dnsNames").Texts(), spec.Get("ipAddresses").Texts())
	if common := spec.Get("commonName"); common.Text() != "" && !slices.Contains(others, common.Text()) {
		finding := rule.Warning("%s uses ACME, which needs the commonName among dnsNames, so "+neverIssued, issuer.Ref())
		checks.Report(pass, common, finding, others...)
	}
	for _, host := range spec.Select("dnsNames[]", "tls[].hosts[]") {
		covering := slices.DeleteFunc(solvers.Items(), func(solver manifest.Field) bool { return !covers(solver.Get("selector"), host.Text()) })
		hasDNS01 := slices.ContainsFunc(covering, func(solver manifest.Field) bool { return solver.Get("dns01").IsSet() })
		switch {
		case host.Text() == "" || solvers.Len() == 0:
		case len(covering) == 0:
			checks.Report(pass, host, rule.Warning("no solver of %s covers %s, so "+neverIssued, issuer.Ref(), host.Text()),
				checks.TextsBelow(solvers)...)
		case strings.HasPrefix(host.Text(), "*.") && !hasDNS01:
			checks.Report(pass, host, rule.Warning("a wildcard needs DNS-01, and %s has no such solver for it, so "+neverIssued, issuer.Ref()),
				checks.TextsBelow(solvers)...)
		}
	}
}

// covers reports whether a solver's selector may match a DNS name. It assumes that matchLabels does.
func covers(selector manifest.Field, host string) bool {
	names, zones := selector.Get("dnsNames").Texts(), selector.Get("dnsZones").Texts()
	dotted := func(name string) string { return "." + strings.ToLower(strings.TrimSuffix(name, ".")) }
	return (len(names) == 0 || slices.Contains(names, host)) &&
		(len(zones) == 0 || slices.ContainsFunc(zones, func(zone string) bool { return strings.HasSuffix(dotted(host), dotted(zone)) }))
}

var issuerSecrets = checks.LinkRule(rule.Rule{
	ID:       "cert-manager/references",
	Summary:  "Warns of a Secret or key that an Issuer reads and that will not be there.",
	Reason:   "The Issuer does not become Ready, or its challenges fail. A ClusterIssuer is skipped, since its namespace is a setting.",
	Upstream: upstream,
	Link:     source + "pkg/issuer/acme/dns/dns.go",
	Kinds:    []schema.GroupKind{inventory.Issuer},
},
	checks.Link{At: "spec.ca.secretName", To: inventory.Secret, Then: neverIssued},
	checks.Link{At: checks.Each("spec", dnsSecrets), To: inventory.Secret, Then: neverIssued},
)
