package prometheus_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestConnection(t *testing.T) {
	RunTable(t, "prometheus/connection", EndpointMonitor,
		"proxyUrl: a, noProxy: b, proxyFromEnvironment: false, tlsConfig: {minVersion: TLS12, maxVersion: TLS12}", "",
		"proxyUrl: a, proxyFromEnvironment: true", "set together",
		"oauth2: {clientId: {secret: {name: a}}, proxyConnectHeader: {a: []}}", "oauth2.proxyConnectHeader",
		"tlsConfig: {minVersion: TLS13, maxVersion: TLS12}", "error ... is below minVersion",
	)
}

func TestAlertmanagerConfig(t *testing.T) {
	RunTable(t, "prometheus/alertmanager-config", func(part string) string {
		return MonitoringObject("AlertmanagerConfig", "a", "spec: {receivers: [{name: team}], "+part+"}")
	},
		"route: {receiver: team, routes: [{muteTimeIntervals: [night]}]}, muteTimeIntervals: [{name: night}]", "",
		"route: {routes: [{routes: [{receiver: taem, activeTimeIntervals: [day]}]}]}", `no receiver AND (but has "team") AND no entry "day"`,
	)
}
