package certmanager

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var acmeNames = &rule.Rule{
	ID:      "cert-manager/acme-names",
	Summary: "Warns of a name that the ACME issuer of the input cannot get a certificate for.",
	Reason: "The order stalls if no solver's dnsNames or dnsZones cover a name, or if a wildcard is left to HTTP-01. " +
		"It fails if the commonName is not among the other names. An issuer with no solvers, whose server needs no challenge, is not judged by them.",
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
	spec, solvers := pass.Get("spec"), issuer.Get("spec", "acme", "solvers")
	others := slices.Concat(spec.Get("dnsNames").Texts(), spec.Get("ipAddresses").Texts())
	if common := spec.Get("commonName"); common.Text() != "" && !slices.Contains(others, common.Text()) {
		checks.Report(pass, common, rule.Warning("%s uses ACME, which needs the commonName among dnsNames, so "+neverIssued, issuer.Ref()), others...)
	}
	for _, host := range spec.Select("dnsNames[]", "tls[].hosts[]") {
		covering := slices.DeleteFunc(solvers.Items(), func(solver manifest.Field) bool { return !covers(solver.Get("selector"), host.Text()) })
		switch {
		case host.Text() == "" || solvers.Len() == 0:
		case len(covering) == 0:
			checks.Report(pass, host, rule.Warning("no solver of %s covers %s, so "+neverIssued, issuer.Ref(), host.Text()), checks.TextsBelow(solvers)...)
		case strings.HasPrefix(host.Text(), "*.") && !slices.ContainsFunc(covering, func(solver manifest.Field) bool { return solver.Get("dns01").IsSet() }):
			checks.Report(pass, host, rule.Warning("a wildcard needs DNS-01, and %s has no such solver for it, so "+neverIssued, issuer.Ref()), checks.TextsBelow(solvers)...)
		}
	}
}

// covers leaves out a selector's labels, which may always match.
func covers(selector manifest.Field, host string) bool {
	names, zones := selector.Get("dnsNames").Texts(), selector.Get("dnsZones").Texts()
	dotted := func(name string) string { return "." + strings.ToLower(strings.TrimSuffix(name, ".")) }
	return (len(names) == 0 || slices.Contains(names, host)) &&
		(len(zones) == 0 || slices.ContainsFunc(zones, func(zone string) bool { return strings.HasSuffix(dotted(host), dotted(zone)) }))
}
