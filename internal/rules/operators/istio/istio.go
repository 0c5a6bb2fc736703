// Package istio holds the rules for Istio.
package istio

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "istio", Examples: examples, Rules: []*rule.Rule{spec, routing, links, failurePolicy}}

const (
	upstream   = "Istio 1.30.3"
	source     = "https://github.com/istio/istio/blob/1.30.3/"
	networking = "networking.istio.io"

	destinations = "spec.http[].route[].destination spec.tcp[].route[].destination spec.tls[].route[].destination spec.http[].mirror"
)

var (
	gateway         = schema.GroupKind{Group: networking, Kind: "Gateway"}
	virtualService  = schema.GroupKind{Group: networking, Kind: "VirtualService"}
	destinationRule = schema.GroupKind{Group: networking, Kind: "DestinationRule"}
)

var spec = &rule.Rule{
	ID:      "istio/spec",
	Summary: "A Gateway, VirtualService, ServiceEntry or policy must be one that istiod's webhook admits.",
	Reason: "The CRDs admit, and the webhook refuses: a repeated port name, HTTPS without tls, a certificate that is missing, a route " +
		"with two actions or none, the host * inside the mesh, a pattern that is not RE2, a timeout in days, a wildcard that DNS would " +
		"have to resolve, and a DENY with no rules.",
	Upstream: upstream,
	Link:     source + "pkg/config/validation/validation.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds: append(checks.KindsOf(networking, "Gateway", "VirtualService", "DestinationRule", "ServiceEntry"),
		checks.KindsOf("security.istio.io", "AuthorizationPolicy")...),
	Run: checks.Conditions{Outcome: checks.Refused("istiod"), Rows: []checks.Condition{
		{Kind: "Gateway", Needs: "servers", Unique: "servers[].port.name"},
		{At: "hosts[] servers[].hosts[]", Valid: isHost},
		{At: "servers[]", Needs: "hosts port.name"},
		{At: "servers[].port.protocol", Valid: checks.IsAmong("HTTP HTTPS HTTP2 HTTP_PROXY GRPC GRPC-WEB MONGO REDIS MYSQL TCP TLS UDP HBONE")},
		{At: "servers[]", If: "port.protocol=HTTPS|TLS|https|tls", Needs: "tls"},
		{At: "servers[]", If: "port.protocol=TCP", Forbids: "tls"},
		{At: "servers[]", If: "port.protocol=HTTP tls.mode=SIMPLE|MUTUAL", Says: "a plain HTTP port has TLS settings"},
		{At: "servers[].tls", If: "mode=SIMPLE|MUTUAL", AnyOf: "credentialName credentialNames serverCertificate tlsCertificates"},
		{At: "servers[].tls", If: "mode=ISTIO_MUTUAL", Forbids: "serverCertificate privateKey caCertificates"},

		{Kind: "VirtualService", AnyOf: "http tcp tls", Unique: "hosts[]"},
		{Kind: "VirtualService", If: "!hosts", Forbids: "gateways tcp tls"},
		{Kind: "VirtualService", If: "hosts[]=* !gateways", Says: "the host * is bound to the mesh", WayOut: "Name a gateway, or the hosts."},
		{At: "http[]", AnyOf: "route redirect directResponse delegate"},
		{At: "http[]", AtMostOne: "route redirect directResponse"},
		{At: "http[]", If: "redirect", Forbids: "rewrite fault delegate"},
		{At: "http[] tcp[]", Check: checkWeights},
		{At: "http[].timeout http[].retries.perTryTimeout", Valid: checks.IsDuration},
		{At: "http[].match[].uri.regex http[].match[].authority.regex", Valid: checks.IsRegexp},
		{At: "tls[].match[]", Needs: "sniHosts"},
		{Kind: "DestinationRule", At: "trafficPolicy.tls", If: "mode=MUTUAL", AnyOf: "credentialName clientCertificate"},

		{Kind: "ServiceEntry", Unique: "ports[].name ports[].number", AtMostOne: "workloadSelector endpoints"},
		{Kind: "ServiceEntry", If: "hosts[]=*", Says: "the host is *"},
		{Kind: "ServiceEntry", If: "resolution=NONE", Forbids: "endpoints"},
		{Kind: "ServiceEntry", If: "resolution=DNS|DNS_ROUND_ROBIN !endpoints !workloadSelector", Check: checkResolvable},

		{Kind: "AuthorizationPolicy", If: "action=DENY|CUSTOM", Check: checkRules, WayOut: "To match every request, write rules: [{}]."},
		{Kind: "AuthorizationPolicy", If: "action=CUSTOM", Needs: "provider.name"},
	}}.Run,
}

// isHost lets a partial wildcard such as *-db.example pass, as some of the kinds do.
func isHost(text string) string {
	_, host := checks.SplitAtSlash(text)
	if strings.Contains(text, "://") || strings.Contains(strings.TrimPrefix(host, "*"), "*") {
		return fmt.Sprintf("%q is not a host name with at most a leading *", text)
	}
	return ""
}

func checkWeights(route manifest.Field, found *checks.Violations) {
	targets := route.Get("route")
	hasWeight := func(weight manifest.Field) bool { return weight.Value != int64(0) }
	if targets.Len() > 1 && !slices.ContainsFunc(route.Select("route[].weight"), hasWeight) {
		found.Add(targets, "none of several destinations has a weight")
	}
}

func checkResolvable(spec manifest.Field, found *checks.Violations) {
	for _, host := range spec.Select("hosts[]") {
		if strings.HasPrefix(host.Text(), "*.") {
			found.Add(host, "a wildcard is to be resolved by DNS")
		}
	}
}

func checkRules(spec manifest.Field, found *checks.Violations) {
	if !spec.Get("rules").IsSet() {
		found.Add(spec.Get("action"), "the action has no rules")
	}
}

var routing = &rule.Rule{
	ID:      "istio/routing",
	Summary: "Warns of a VirtualService whose subset no DestinationRule defines, or whose hosts its Gateway does not serve.",
	Reason: "Both are admitted. Requests to an unknown subset fail with 503, and those for a host that the Gateway lacks with 404. The " +
		"rule is silent if the input has no DestinationRule for the host, or does not have the Gateway.",
	Upstream: upstream,
	Link:     source + "pkg/config/analysis/analyzers/virtualservice",
	WayOut:   "Correct the subset or the host, or add it to the DestinationRule or the Gateway.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{virtualService},
	Reads:    []schema.GroupKind{gateway, destinationRule},
	Run: func(pass *rule.Pass) {
		for _, destination := range checks.Select(pass.Get(), destinations) {
			checkSubset(pass, destination)
		}
		for _, name := range pass.Get().Select("spec.gateways[]") {
			checkHosts(pass, name)
		}
	},
}

// fullHost completes a short name, as Istio does, in the namespace of the object that has it.
func fullHost(host string, o *manifest.Object) string {
	if strings.Contains(host, ".") {
		return host
	}
	return host + "." + o.LiveNamespace() + serviceDomain
}

const serviceDomain = ".svc.cluster.local"

func checkSubset(pass *rule.Pass, destination manifest.Field) {
	subset := destination.Get("subset")
	if subset.Text() == "" {
		return
	}
	byHost := inventory.Memo(pass.Objects, "subsets by host", func() map[string][]string {
		byHost := map[string][]string{}
		for _, o := range pass.Objects.OfKind(destinationRule) {
			host := fullHost(o.Get("spec", "host").Text(), o)
			byHost[host] = append(byHost[host], checks.Texts(o.Get().Select("spec.subsets[].name"))...)
		}
		return byHost
	})
	host := destination.Get("host").Text()
	if known, hasRule := byHost[fullHost(host, pass.Object)]; hasRule && !slices.Contains(known, subset.Text()) {
		warning := rule.Warning("no DestinationRule for %s has the subset %q, so requests to it fail", host, subset.Text())
		checks.Report(pass, subset, warning, known...)
	}
}

func checkHosts(pass *rule.Pass, at manifest.Field) {
	namespace, name := splitGateway(at.Text())
	if namespace == "" {
		namespace = pass.Object.LiveNamespace()
	}
	target, own := pass.Objects.LookUp(gateway, namespace, name), pass.Get("spec", "hosts").Texts()
	if target == nil || len(own) == 0 || pass.Schedule(target).IsPartial {
		return
	}
	served := checks.Texts(target.Get().Select("spec.servers[].hosts[]"))
	isServed := func(host string) bool {
		return slices.ContainsFunc(served, func(entry string) bool {
			_, pattern := checks.SplitAtSlash(entry)
			return checks.HostsOverlap(pattern, host) || checks.HostsOverlap(pattern, fullHost(host, pass.Object))
		})
	}
	if len(served) > 0 && !slices.ContainsFunc(own, isServed) {
		warning := rule.Warning("%s serves none of these hosts, but %s, so no request gets here", target.Ref(), rule.InWords(served))
		checks.Report(pass, at, warning, append(served, own...)...)
	}
}

// splitGateway skips mesh, and the old form with dots.
func splitGateway(text string) (namespace, name string) {
	if namespace, name = checks.SplitAtSlash(text); name == "mesh" || strings.Contains(name, ".") {
		return "", ""
	}
	return namespace, name
}

// splitHost takes a short name, or the full name of a Service.
func splitHost(host string) (namespace, name string) {
	short, isOfService := strings.CutSuffix(host, serviceDomain)
	name, namespace, hasDot := strings.Cut(short, ".")
	if hasDot != isOfService || strings.ContainsAny(namespace+name, ".*") {
		return "", ""
	}
	return namespace, name
}

var links = checks.LinkRule(rule.Rule{
	ID:       "istio/references",
	Summary:  "Warns of a Gateway, Service or port that a VirtualService will not find.",
	Reason:   "A name with no namespace means the VirtualService's own, and a port is the Service's and not the container's.",
	Upstream: upstream,
	Link:     source + "pkg/config/analysis/analyzers/virtualservice",
	Kinds:    []schema.GroupKind{virtualService},
},
	checks.Link{At: "spec.gateways[]", Split: splitGateway, To: gateway, Then: "no request gets here from it"},
	checks.Link{At: destinations, Name: "host", Port: "port.number", Split: splitHost, To: inventory.Service, Then: "requests to it fail"},
)

var failurePolicy = &rule.Rule{
	ID:      "istio/failure-policy",
	Summary: "In plan, warns of Istio's own webhook with failurePolicy: Ignore, which istiod changes.",
	Reason: "Istio's charts state Ignore for a first install, which every render by Argo CD is. istiod sets Fail once it is ready, so the " +
		"app stays OutOfSync. The rule is silent if ignoreDifferences covers the field.",
	Upstream: upstream,
	Link:     source + "pkg/webhooks/validation/controller/controller.go",
	WayOut:   "Set base.validationFailurePolicy to Fail in the chart's values, or list the field under ignoreDifferences.",
	Phase:    rule.Judge,
	Kinds:    checks.KindsOf("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
	Roles:    []deploy.Role{deploy.Managed},
	Facts:    finding.Drifts,
	Run: func(pass *rule.Pass) {
		if !pass.Get("metadata", "labels", "istio.io/rev").IsSet() {
			return
		}
		for _, at := range pass.Get().Select("webhooks[].failurePolicy") {
			if apply := pass.Apply(); at.Text() == "Ignore" && !apply.IsHook && !apply.Ignored.MayCover(at.Path) {
				pass.Report(at, rule.Warning("istiod changes this failurePolicy to Fail, so the app stays OutOfSync"))
			}
		}
	},
}
