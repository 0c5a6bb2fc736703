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
	Reason:   "The CRD checks each duration alone. The operator compares them, and skips the whole monitor.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
	WayOut:   "Shorten scrapeTimeout or lengthen the interval.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Run: func(pass *rule.Pass) {
		for _, endpoint := range endpointsOf(pass.Object) {
			timeout, interval := endpoint.Get("scrapeTimeout"), intervalOf(pass.Object, endpoint)
			if isLongerDuration(timeout.Text(), interval.Text()) {
				pass.Report(timeout, rule.Error("scrapeTimeout %s is longer than %s %s"+monitorSkipped, timeout.Text(), interval.Key(), interval.Text()))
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
	if a == "" || b == "" {
		return false
	}
	first, firstErr := model.ParseDuration(a)
	second, secondErr := model.ParseDuration(b)
	return firstErr == nil && secondErr == nil && first > second
}

var monitorCredentials = &rule.Rule{
	ID:      "prometheus/credentials",
	Summary: "An endpoint takes one way to authenticate, and a client certificate needs its key.",
	Reason: "The operator skips the whole monitor when an endpoint has two of authorization, basicAuth, bearerTokenSecret and oauth2, " +
		"a basicAuth with no username or password, an authorization of type Basic or with no credentials, half of a certificate and key pair, or two sources for one TLS file. " +
		"A Probe or ScrapeConfig may have several ways, and an authorization with no credentials. " +
		"A bearerTokenSecret with no name conflicts only in newer operators, so that is a warning.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
	WayOut:   "Keep one kind of credentials, and give a client certificate together with its key.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Run: func(pass *rule.Pass) {
		kind := pass.Object.Kind().GroupKind()
		for _, endpoint := range endpointsOf(pass.Object) {
			// Of the other kinds the operator checks only the credentials that are given.
			isStrict := kind == KindServiceMonitor || kind == KindPodMonitor
			if isStrict {
				checkOneAuthentication(pass, endpoint)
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
	var stated []string
	for _, key := range []string{"authorization", "basicAuth", "bearerTokenSecret", "oauth2"} {
		if endpoint.Map()[key] != nil {
			stated = append(stated, key)
		}
	}
	token := endpoint.Get("bearerTokenSecret")
	switch {
	case len(stated) < 2:
	case len(stated) == 2 && token.IsSet() && token.Get("name").IsBlankText():
		pass.Report(token, rule.Warning("%s are both set; operators from 0.88 on count even a blank bearerTokenSecret, and skip the whole monitor", rule.InWords(stated)).
			WayOut("Remove bearerTokenSecret."))
	default:
		pass.Report(endpoint.Get(stated[1]), rule.Error("%s cannot be set together"+monitorSkipped, rule.InWords(stated)))
	}
}

func checkBasicAuth(pass *rule.Pass, basicAuth manifest.Field) {
	if basicAuth.Map() == nil {
		return
	}
	missing := slices.DeleteFunc([]string{"username", "password"}, func(key string) bool { return !basicAuth.Get(key, "name").IsBlankText() })
	if len(missing) > 0 {
		pass.Report(basicAuth.Get(missing[0]), rule.Error("basicAuth names no Secret for its %s"+monitorSkipped, rule.InWords(missing)).
			WayOut("Name a Secret and key under both username and password, or remove basicAuth.").Except("another reader of monitors may take it"))
	}
}

func checkAuthorization(pass *rule.Pass, authorization manifest.Field) {
	switch scheme := authorization.Get("type"); {
	case authorization.Map() == nil:
	case strings.EqualFold(strings.TrimSpace(scheme.Text()), "basic"):
		pass.Report(scheme, rule.Error("authorization cannot have the type Basic"+monitorSkipped).WayOut("Use basicAuth instead."))
	case !authorization.Get("credentials").IsSet():
		pass.Report(authorization, rule.Error("authorization has no credentials"+monitorSkipped).WayOut("Name a Secret and key under credentials, or remove authorization."))
	}
}

func checkScrapeTLS(pass *rule.Pass, tls manifest.Field) {
	sourcesOf := func(keys ...string) []string {
		var sources []string
		for _, key := range keys {
			for _, source := range tls.Select(key) {
				if !source.IsBlankText() {
					sources = append(sources, key)
				}
			}
		}
		return sources
	}
	cert, key := sourcesOf("cert.secret", "cert.configMap", "certFile"), sourcesOf("keySecret", "keyFile")
	for _, sources := range [][]string{sourcesOf("ca.secret", "ca.configMap", "caFile"), cert, key} {
		if len(sources) > 1 {
			pass.Report(tls, rule.Error("%s cannot be set together"+monitorSkipped, rule.InWords(sources)))
		}
	}
	if len(cert) > 0 && len(key) == 0 {
		pass.Report(tls, rule.Error("the client certificate (%s) has no keySecret"+monitorSkipped, cert[0]))
	}
	if len(key) > 0 && len(cert) == 0 {
		pass.Report(tls, rule.Error("the client key (%s) has no cert"+monitorSkipped, key[0]))
	}
}

var monitorSecretKeys = &rule.Rule{
	ID:      "prometheus/secret-keys",
	Summary: "A Secret or ConfigMap in the input must have the key that a monitor reads from it.",
	Reason: "The operator skips the whole monitor over a missing key, even with optional: true. A Secret that is not in the input is not reported, " +
		"nor are the keys that the cluster gives a service account token. One that a controller may fill in gets a warning at most.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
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
	Reason: "The CRDs admit a selector with an unknown operator or an invalid label, a Probe with neither staticConfig nor ingress, " +
		"and a prober.url with a scheme or path. The operator skips the whole monitor.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
	WayOut:   "Correct the field. prober.url is HOST or HOST:PORT; the rest goes into prober.scheme and prober.path.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{KindServiceMonitor, KindPodMonitor, KindProbe},
	Run:      checkMonitorTargets,
}

func checkMonitorTargets(pass *rule.Pass) {
	spec := pass.Get("spec")
	if pass.Object.Kind().GroupKind() != KindProbe {
		if _, err := inventory.LabelSelectorAt(spec.Get("selector")); err != nil && !errors.Is(err, inventory.ErrSelectorShape) {
			pass.Report(spec.Get("selector"), rule.Error("the selector does not parse (%.200s)"+monitorSkipped, err).
				WayOut("Use valid labels, and the operators In and NotIn with values, or Exists and DoesNotExist without."))
		}
		return
	}
	if len(spec.Select("targets.staticConfig", "targets.ingress")) == 0 {
		pass.Report(spec.Get("targets"), rule.Error("the Probe has neither targets.staticConfig nor targets.ingress"+monitorSkipped).WayOut("Add one of them."))
	}
	if url := spec.Get("prober", "url"); url.IsBlankText() || (url.Text() != "" && !isHostAndPort(url.Text())) {
		pass.Report(url, rule.Error("prober.url is not HOST or HOST:PORT"+monitorSkipped))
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
	return host != "" && !strings.ContainsFunc(host, func(r rune) bool { return !checks.IsAlphanumeric(r) && !strings.ContainsRune("._-", r) })
}
