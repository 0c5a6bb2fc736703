package schema

import (
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// TableRow gives defaults that a kind's CRD states inside atomic lists.
type TableRow struct {
	Groups, Versions []string
	Kind             string
	Defaults         []TableDefault
}

// TableDefault is a default at a path such as spec.endpoints[].relabelings[].action.
type TableDefault struct {
	Path  string
	Value any
}

// Table lets the commonest defaults be written with no CRD at hand. It holds only fields that every
// release serving the version knows, or that came together with the map that holds them, since a
// field that the cluster does not know fails the apply.
func Table() []TableRow {
	var (
		prometheus = []string{"monitoring.coreos.com"}
		withAzure  = []string{"monitoring.coreos.com", "azmonitoring.coreos.com"}
		grafana    = []string{"monitoring.grafana.com"}
		gateway    = []string{gatewayGroup}
		secrets    = []string{"external-secrets.io"}
		v1         = []string{"v1"}
		v1AndBeta  = []string{"v1", "v1beta1"}
		v1alpha1   = []string{"v1alpha1"}
		v1alpha2   = []string{"v1alpha2"}
	)
	scrapeRelabels := relabelActions("relabelings", "metricRelabelings")
	remoteWrite := relabelActions("remoteWrite[].writeRelabelConfigs")
	agent := slices.Concat(remoteWrite, under("scrapeClasses[]", scrapeRelabels))
	rows := []TableRow{
		{withAzure, v1, "ServiceMonitor", under("endpoints[]", scrapeRelabels)},
		{withAzure, v1, "PodMonitor", under("podMetricsEndpoints[]", scrapeRelabels)},
		{prometheus, v1, "Probe", relabelActions("metricRelabelings", "targets.staticConfig.relabelingConfigs", "targets.ingress.relabelingConfigs")},
		{prometheus, v1alpha1, "ScrapeConfig", scrapeRelabels},
		{prometheus, v1alpha1, "PrometheusAgent", agent},
		{prometheus, v1, "Prometheus", slices.Concat(agent, under("alerting.alertmanagers[]", relabelActions("relabelings", "alertRelabelings")))},
		{prometheus, v1, "ThanosRuler", remoteWrite},
		{grafana, v1alpha1, "GrafanaAgent", under("metrics", remoteWrite)},
		{grafana, v1alpha1, "MetricsInstance", remoteWrite},
		{grafana, []string{"v1alpha1", "v1alpha2"}, "PodLogs", relabelActions("relabelings")},
		{gateway, v1AndBeta, "Gateway", gatewayDefaults()},
		{gateway, v1AndBeta, "HTTPRoute", httpRouteDefaults()},
		{gateway, v1, "GRPCRoute", grpcRouteDefaults()},
		{gateway, []string{"v1", "v1alpha2", "v1alpha3"}, "TLSRoute", routeDefaults()},
		{gateway, v1alpha2, "TCPRoute", routeDefaults()},
		{gateway, v1alpha2, "UDPRoute", routeDefaults()},
		{secrets, v1, "ExternalSecret", remoteRefDefaults()},
		{secrets, v1, "ClusterExternalSecret", under("externalSecretSpec", remoteRefDefaults())},
		// The decoding strategy and metadata policy came while v1beta1 was already served.
		{secrets, []string{"v1beta1"}, "ExternalSecret", []TableDefault{{"data[].remoteRef.conversionStrategy", "Default"}}},
	}
	for i := range rows {
		rows[i].Defaults = under("spec", rows[i].Defaults)
	}
	return rows
}

const gatewayGroup = "gateway.networking.k8s.io"

func under(prefix string, defaults []TableDefault) []TableDefault {
	moved := make([]TableDefault, len(defaults))
	for i, d := range defaults {
		moved[i] = TableDefault{prefix + "." + d.Path, d.Value}
	}
	return moved
}

func relabelActions(lists ...string) []TableDefault {
	defaults := make([]TableDefault, len(lists))
	for i, list := range lists {
		defaults[i] = TableDefault{list + "[].action", "replace"}
	}
	return defaults
}

func gatewayDefaults() []TableDefault {
	return []TableDefault{
		{"addresses[].type", "IPAddress"},
		{"listeners[].allowedRoutes.kinds[].group", gatewayGroup},
		{"listeners[].tls.certificateRefs[].group", ""},
		{"listeners[].tls.certificateRefs[].kind", "Secret"},
	}
}

func routeDefaults() []TableDefault {
	return []TableDefault{
		{"parentRefs[].group", gatewayGroup},
		{"parentRefs[].kind", "Gateway"},
		{"rules[].backendRefs[].group", ""},
		{"rules[].backendRefs[].kind", "Service"},
		{"rules[].backendRefs[].weight", int64(1)},
	}
}

// filterDefaults adds the defaults of request mirrors, and puts all at both places where filters stand.
func filterDefaults(own ...TableDefault) []TableDefault {
	own = append(own,
		TableDefault{"requestMirror.backendRef.group", ""},
		TableDefault{"requestMirror.backendRef.kind", "Service"},
		TableDefault{"requestMirror.fraction.denominator", int64(100)},
	)
	return slices.Concat(under("rules[].filters[]", own), under("rules[].backendRefs[].filters[]", own))
}

func httpRouteDefaults() []TableDefault {
	everyPath := map[string]any{"type": "PathPrefix", "value": "/"}
	filters := filterDefaults(TableDefault{"requestRedirect.statusCode", int64(302)}, TableDefault{"cors.maxAge", int64(5)})
	return slices.Concat(routeDefaults(), filters, []TableDefault{
		{"rules[].matches", []any{map[string]any{"path": everyPath}}},
		{"rules[].matches[].path", everyPath},
		{"rules[].matches[].path.type", "PathPrefix"},
		{"rules[].matches[].path.value", "/"},
		{"rules[].matches[].headers[].type", "Exact"},
		{"rules[].matches[].queryParams[].type", "Exact"},
	})
}

func grpcRouteDefaults() []TableDefault {
	return slices.Concat(routeDefaults(), filterDefaults(), []TableDefault{
		{"rules[].matches[].headers[].type", "Exact"},
		{"rules[].matches[].method.type", "Exact"},
	})
}

func remoteRefDefaults() []TableDefault {
	strategies := []TableDefault{{"conversionStrategy", "Default"}, {"decodingStrategy", "None"}}
	reference := append(slices.Clip(strategies), TableDefault{"metadataPolicy", "None"})
	return slices.Concat(under("data[].remoteRef", reference), under("dataFrom[].extract", reference), under("dataFrom[].find", strategies))
}

// TableShape returns a shape that knows only the table's defaults, or nil if the table lacks the kind.
func TableShape(kind kschema.GroupVersionKind) *Shape {
	for _, row := range Table() {
		if row.Kind == kind.Kind && slices.Contains(row.Groups, kind.Group) && slices.Contains(row.Versions, kind.Version) {
			root := &Shape{}
			for _, d := range row.Defaults {
				root.addDefault(d)
			}
			return root
		}
	}
	return nil
}

func (s *Shape) addDefault(d TableDefault) {
	s.grow(d.Path).Default = d.Value
	last := strings.LastIndexByte(d.Path, '.')
	parent := s.grow(d.Path[:last])
	parent.Defaulted = append(parent.Defaulted, d.Path[last+1:])
	slices.Sort(parent.Defaulted)
}

// grow returns the shape at path, and makes those on the way.
func (s *Shape) grow(path string) *Shape {
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		if s.Fields == nil {
			s.Type, s.Undeclared, s.Fields = Struct, Kept, map[string]*Shape{}
		}
		if s.Fields[name] == nil {
			s.Fields[name] = &Shape{Custom: true}
		}
		if s = s.Fields[name]; isList {
			if s.Element == nil {
				s.Type, s.Atomic, s.Element = List, true, &Shape{Custom: true}
			}
			s = s.Element
		}
	}
	return s
}
