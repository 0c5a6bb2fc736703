package rules

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var scrapeTimeout = &Rule{
	ID:       "prometheus/scrape-timeout",
	Summary:  "A scrapeTimeout must not be longer than the interval beside it.",
	Reason:   "The CRD checks each duration alone. The operator compares them, and skips the whole monitor.",
	Upstream: prometheusUpstream,
	WayOut:   "Shorten scrapeTimeout or lengthen the interval.",
	kinds:    monitorKinds,
	apply: func(c *Context) {
		for _, endpoint := range endpointsOf(c.Object) {
			timeout, interval := endpoint.Get("scrapeTimeout"), intervalOf(c.Object, endpoint)
			if isLongerDuration(timeout.Text(), interval.Text()) {
				c.Report(timeout, Error("scrapeTimeout %s is longer than %s %s"+monitorSkipped, timeout.Text(), interval.Key(), interval.Text()))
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

var monitorCredentials = &Rule{
	ID:      "prometheus/credentials",
	Summary: "An endpoint takes one way to authenticate, and a client certificate needs its key.",
	Reason: "The operator skips the whole monitor when an endpoint has two of authorization, basicAuth, bearerTokenSecret and oauth2, " +
		"an authorization of type Basic or with no credentials, half of a certificate and key pair, or two sources for one TLS file. " +
		"A bearerTokenSecret with no name conflicts only in newer operators, so that is a warning.",
	Upstream: prometheusUpstream,
	WayOut:   "Keep one kind of credentials, and give a client certificate together with its key.",
	kinds:    monitorKinds,
	apply: func(c *Context) {
		kind := c.Object.Kind().GroupKind()
		for _, endpoint := range endpointsOf(c.Object) {
			if kind == kindServiceMonitor || kind == kindPodMonitor {
				c.checkOneAuthentication(endpoint)
			}
			c.checkAuthorization(endpoint.Get("authorization"))
			for _, tls := range fieldsAt(endpoint, "tlsConfig", "oauth2.tlsConfig") {
				c.checkScrapeTLS(tls)
			}
		}
	},
}

func (c *Context) checkOneAuthentication(endpoint manifest.Field) {
	var stated []string
	for _, key := range []string{"authorization", "basicAuth", "bearerTokenSecret", "oauth2"} {
		if endpoint.Map()[key] != nil {
			stated = append(stated, key)
		}
	}
	token := endpoint.Get("bearerTokenSecret")
	switch {
	case len(stated) < 2:
	case len(stated) == 2 && token.IsSet() && isBlankText(token.Get("name")):
		c.Report(token, Warning("%s are both set; operators from 0.88 on count even a blank bearerTokenSecret, and skip the whole monitor", inWords(stated)).
			WayOut("Remove bearerTokenSecret."))
	default:
		c.Report(endpoint.Get(stated[1]), Error("%s cannot be set together"+monitorSkipped, inWords(stated)))
	}
}

func (c *Context) checkAuthorization(authorization manifest.Field) {
	switch scheme := authorization.Get("type"); {
	case authorization.Map() == nil:
	case strings.EqualFold(strings.TrimSpace(scheme.Text()), "basic"):
		c.Report(scheme, Error("authorization cannot have the type Basic"+monitorSkipped).WayOut("Use basicAuth instead."))
	case !authorization.Get("credentials").IsSet():
		c.Report(authorization, Error("authorization has no credentials"+monitorSkipped).WayOut("Name a Secret and key under credentials, or remove authorization."))
	}
}

func (c *Context) checkScrapeTLS(tls manifest.Field) {
	sourcesOf := func(keys ...string) []string {
		var sources []string
		for _, key := range keys {
			for _, source := range fieldsAt(tls, key) {
				if !isBlankText(source) {
					sources = append(sources, key)
				}
			}
		}
		return sources
	}
	cert, key := sourcesOf("cert.secret", "cert.configMap", "certFile"), sourcesOf("keySecret", "keyFile")
	for _, sources := range [][]string{sourcesOf("ca.secret", "ca.configMap", "caFile"), cert, key} {
		if len(sources) > 1 {
			c.Report(tls, Error("%s cannot be set together"+monitorSkipped, inWords(sources)))
		}
	}
	if len(cert) > 0 && len(key) == 0 {
		c.Report(tls, Error("the client certificate (%s) has no keySecret"+monitorSkipped, cert[0]))
	}
	if len(key) > 0 && len(cert) == 0 {
		c.Report(tls, Error("the client key (%s) has no cert"+monitorSkipped, key[0]))
	}
}

var monitorSecretKeys = &Rule{
	ID:      "prometheus/secret-keys",
	Summary: "A Secret or ConfigMap in the input must have the key that a monitor reads from it.",
	Reason: "The operator skips the whole monitor over a missing key, even with optional: true. A Secret that is not in the input is not reported, " +
		"and one that the cluster fills in, such as a service account token, gets a warning at most.",
	Upstream: prometheusUpstream,
	WayOut:   "Correct the key's name, or add the key.",
	kinds:    monitorKinds,
	related:  true,
	apply: func(c *Context) {
		c.reportMissingKeys(keyReferencesBelow(endpointsOf(c.Object)...), monitorSkipped)
	},
}

var monitorTargets = &Rule{
	ID:      "prometheus/targets",
	Summary: "A monitor's selector must parse, and a Probe needs targets and a prober address.",
	Reason: "The CRDs admit a selector with an unknown operator or an invalid label, a Probe with neither staticConfig nor ingress, " +
		"and a prober.url with a scheme or path. The operator skips the whole monitor.",
	Upstream: prometheusUpstream,
	WayOut:   "Correct the field. prober.url is HOST or HOST:PORT; the rest goes into prober.scheme and prober.path.",
	kinds:    []schema.GroupKind{kindServiceMonitor, kindPodMonitor, kindProbe},
	apply:    checkMonitorTargets,
}

func checkMonitorTargets(c *Context) {
	spec := c.Get("spec")
	if c.Object.Kind().GroupKind() != kindProbe {
		if _, err := labelSelectorAt(spec.Get("selector")); err != nil && !errors.Is(err, errSelectorShape) {
			c.Report(spec.Get("selector"), Error("the selector does not parse (%.200s)"+monitorSkipped, err).
				WayOut("Use valid labels, and the operators In and NotIn with values, or Exists and DoesNotExist without."))
		}
		return
	}
	if len(fieldsAt(spec, "targets.staticConfig", "targets.ingress")) == 0 {
		c.Report(spec.Get("targets"), Error("the Probe has neither targets.staticConfig nor targets.ingress"+monitorSkipped).WayOut("Add one of them."))
	}
	if url := spec.Get("prober", "url"); isBlankText(url) || (url.Text() != "" && !isHostAndPort(url.Text())) {
		c.Report(url, Error("prober.url is not HOST or HOST:PORT"+monitorSkipped))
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
	return host != "" && !strings.ContainsFunc(host, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("._-", r) })
}
