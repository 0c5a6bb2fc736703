package prometheus

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var scrapeTimeout = &rule.Rule{
	ID:       "prometheus/scrape-timeout",
	Summary:  "A scrapeTimeout must not be longer than the interval beside it.",
	Reason:   "The CRD checks each duration alone. The operator compares them, and skips the entire monitor.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
	WayOut:   "Shorten scrapeTimeout or lengthen the interval.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Run: func(pass *rule.Pass) {
		for _, endpoint := range endpointsOf(pass.Object) {
			timeout, interval := endpoint.Get("scrapeTimeout"), intervalOf(pass.Object, endpoint)
			if isLongerDuration(timeout.Text(), interval.Text()) {
				pass.Report(timeout, skipped("scrapeTimeout %s is longer than %s %s", timeout.Text(), interval.Key(), interval.Text()))
			}
		}
	},
}

func intervalOf(monitor *manifest.Object, endpoint manifest.Field) manifest.Field {
	if monitor.Kind().Kind == kindScrapeConfig.Kind {
		return endpoint.Get("scrapeInterval")
	}
	return endpoint.Get("interval")
}

func isLongerDuration(a, b string) bool {
	first, firstErr := model.ParseDuration(a)
	second, secondErr := model.ParseDuration(b)
	return firstErr == nil && secondErr == nil && first > second
}

var monitorCredentials = &rule.Rule{
	ID:      "prometheus/credentials",
	Summary: "An endpoint takes one kind of credentials, and a client certificate needs its key.",
	Reason: "The operator skips the entire monitor if an endpoint has two of authorization, basicAuth, bearerTokenSecret and oauth2, a " +
		"basicAuth with no username or password, an authorization of type Basic or with no credentials, half of a certificate and key pair, or " +
		"two sources for one TLS file. A Probe or ScrapeConfig may have several, and an authorization with no credentials. A bearerTokenSecret " +
		"with no name conflicts, or stops a Probe, only in newer operators, so that is a warning.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
	WayOut:   "Keep one kind of credentials, and give a client certificate together with its key.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Run: func(pass *rule.Pass) {
		kind := pass.Object.Kind().GroupKind()
		for _, endpoint := range endpointsOf(pass.Object) {
			// For a Probe or ScrapeConfig, the operator checks only the credentials that are given.
			isStrict := kind == KindServiceMonitor || kind == KindPodMonitor
			if isStrict {
				checkOneAuthentication(pass, endpoint)
			}
			if token := endpoint.Get("bearerTokenSecret"); kind == KindProbe && token.Map() != nil && token.Get("name").IsBlankText() {
				pass.Report(token, rule.Warning("recent operators look up even a blank bearerTokenSecret, and skip the whole Probe").
					WayOut("Remove bearerTokenSecret."))
			}
			if isStrict || endpoint.Get("authorization", "credentials").IsSet() {
				checkAuthorization(pass, endpoint.Get("authorization"))
			}
			checkBasicAuth(pass, endpoint.Get("basicAuth"))
			for _, tls := range endpoint.Select("tlsConfig", "oauth2.tlsConfig") {
				checkScrapeTLS(pass, tls)
			}
		}
	},
}

func checkOneAuthentication(pass *rule.Pass, endpoint manifest.Field) {
	methods := []string{"authorization", "basicAuth", "bearerTokenSecret", "oauth2"}
	stated := slices.DeleteFunc(methods, func(key string) bool { return endpoint.Map()[key] == nil })
	token := endpoint.Get("bearerTokenSecret")
	switch {
	case len(stated) < 2:
	case len(stated) == 2 && token.IsSet() && token.Get("name").IsBlankText():
		pass.Report(token, rule.Warning("%s are both set; operators from 0.88 on count even a blank bearerTokenSecret, "+
			"and skip the whole monitor", rule.InWords(stated)).WayOut("Remove bearerTokenSecret."))
	default:
		pass.Report(endpoint.Get(stated[1]), skipped("%s cannot be set together", rule.InWords(stated)))
	}
}

func checkBasicAuth(pass *rule.Pass, basicAuth manifest.Field) {
	if basicAuth.Map() == nil {
		return
	}
	missing := slices.DeleteFunc([]string{"username", "password"}, func(key string) bool { return !basicAuth.Get(key, "name").IsBlankText() })
	if len(missing) > 0 {
		pass.Report(basicAuth.Get(missing[0]), skipped("basicAuth names no Secret for its %s", rule.InWords(missing)).
			WayOut("Name a Secret and key under both username and password, or remove basicAuth.").Except("another reader of monitors may take it"))
	}
}

func checkAuthorization(pass *rule.Pass, authorization manifest.Field) {
	switch scheme := authorization.Get("type"); {
	case authorization.Map() == nil:
	case strings.EqualFold(strings.TrimSpace(scheme.Text()), "basic"):
		pass.Report(scheme, skipped("authorization cannot have the type Basic").WayOut("Use basicAuth instead."))
	case !authorization.Get("credentials").IsSet():
		pass.Report(authorization, skipped("authorization has no credentials").
			WayOut("Name a Secret and key under credentials, or remove authorization."))
	}
}

func checkScrapeTLS(pass *rule.Pass, tls manifest.Field) {
	sourcesOf := func(keys ...string) []string {
		return slices.DeleteFunc(keys, func(key string) bool {
			found := tls.Select(key)
			return len(found) == 0 || found[0].IsBlankText()
		})
	}
	cert, key := sourcesOf("cert.secret", "cert.configMap", "certFile"), sourcesOf("keySecret", "keyFile")
	for _, sources := range [][]string{sourcesOf("ca.secret", "ca.configMap", "caFile"), cert, key} {
		if len(sources) > 1 {
			pass.Report(tls, skipped("%s cannot be set together", rule.InWords(sources)))
		}
	}
	if len(cert) > 0 && len(key) == 0 {
		pass.Report(tls, skipped("the client certificate (%s) has no keySecret", cert[0]))
	}
	if len(key) > 0 && len(cert) == 0 {
		pass.Report(tls, skipped("the client key (%s) has no cert", key[0]))
	}
}

var monitorSecretKeys = &rule.Rule{
	ID:      "prometheus/secret-keys",
	Summary: "A Secret or ConfigMap in the input must have the key that a monitor reads from it.",
	Reason: "The operator skips the entire monitor over a missing key, even with optional: true. A Secret that is not in the input is not " +
		"reported, nor are the keys that the cluster gives a service account token. One that a controller may fill in gets a warning at most.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
	WayOut:   "Correct the key's name, or add the key.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Reads:    []schema.GroupKind{inventory.Secret, inventory.ConfigMap},
	Run: func(pass *rule.Pass) {
		checks.ReportMissingKeys(pass, inventory.KeyReferencesBelow(endpointsOf(pass.Object)...), monitorSkipped)
	},
}

var monitorTargets = &rule.Rule{
	ID:      "prometheus/targets",
	Summary: "A monitor's selector must parse, and a Probe needs targets and a prober address.",
	Reason: "The CRDs admit a selector with an unknown operator or an invalid label, a Probe with neither staticConfig nor ingress, and a " +
		"prober.url with a scheme or path. The operator skips the entire monitor.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
	WayOut:   "Correct the field. prober.url is HOST or HOST:PORT; the rest goes into prober.scheme and prober.path.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{KindServiceMonitor, KindPodMonitor, KindProbe},
	Run:      checkMonitorTargets,
}

func checkMonitorTargets(pass *rule.Pass) {
	spec := pass.Get("spec")
	if pass.Object.Kind().GroupKind() != KindProbe {
		if _, err := inventory.LabelSelectorAt(spec.Get("selector")); err != nil && !errors.Is(err, inventory.ErrSelectorShape) {
			pass.Report(spec.Get("selector"), skipped("the selector does not parse (%.200s)", err).
				WayOut("Use valid labels, and the operators In and NotIn with values, or Exists and DoesNotExist without."))
		}
		return
	}
	if len(spec.Select("targets.staticConfig", "targets.ingress")) == 0 {
		pass.Report(spec.Get("targets"), skipped("the Probe has neither targets.staticConfig nor targets.ingress").WayOut("Add one of them."))
	}
	if url := spec.Get("prober", "url"); url.IsBlankText() || (url.Text() != "" && !isHostAndPort(url.Text())) {
		pass.Report(url, skipped("prober.url is not HOST or HOST:PORT"))
	}
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return false
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	isForbidden := func(r rune) bool { return !checks.IsAlphanumeric(r) && !strings.ContainsRune("._-", r) }
	return host != "" && !strings.ContainsFunc(host, isForbidden)
}
