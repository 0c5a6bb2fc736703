package server_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestPlaceholdersAreNeitherJudgedNorEdited(t *testing.T) {
	on := config.Config{Placeholders: config.On}
	job := `spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}`
	for name, input := range map[string]string{
		"a host":           Document("networking.k8s.io/v1", "Ingress", "i", `spec: {rules: [{host: "shop.${DOMAIN}"}]}`),
		"a number":         ServiceWith(`{ports: [{port: "${PORT}"}]}`),
		"a quantity":       PodWith(`, resources: {limits: {cpu: "${CPU}"}}`),
		"a claim's size":   Document("v1", "PersistentVolumeClaim", "c", `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "${SIZE}"}}}`),
		"a Secret's value": SecretWith("s", `data: {token: "<path:team/db#token>"}`),
		"a key":            Document("v1", "ConfigMap", "c", `  labels: {"${TEAM}": a}`, `data: {"${FILE}": a}`),
		"a name":           Document("batch/v1", "Job", "${APP}", job),
		"an enum":          PotWith(`{clay: "${CLAY}", count: "${COUNT}"}`),
		"a selector": Document("apps/v1", "Deployment", "d",
			`spec: {selector: {matchLabels: {a: "${APP}"}}, template: {metadata: {labels: {a: "${APP}"}}, spec: {containers: [{name: c, image: i}]}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			got := Normalize(t, on, input)
			if text := got.String(); got.Output != input || strings.Contains(text, "  error ") || strings.Contains(text, "  warning ") || !strings.Contains(text, "not judged") {
				t.Errorf("with the setting:\n%s%s", got, got.Output)
			}
			for _, record := range Normalize(t, config.Config{}, input).Records {
				if !strings.Contains(record.Message, "--placeholders") || !strings.Contains(record.WayOut, "--placeholders") {
					t.Errorf("without it: %s", DescribeRecord(record))
				}
			}
		})
	}
	RunCases(t, "server/*,repair/*", []Case{
		{Name: "a fault beside one", Settings: on, Input: Document("v1", "ConfigMap", "c", `  labels: {a: "${A}", b: "no!"}`), Want: []string{"not judged", `error ... "no!"`}},
		{
			Name: "a fault that may follow from one", Settings: on, Input: ServiceWith(`{type: "${TYPE}", loadBalancerSourceRanges: [10.0.0.0/8], ports: [{port: 80}]}`),
			Want: []string{"warning ... may only be used when", "not judged"},
		},
		{
			Name: "a name that may be the one sought", Settings: on, Input: PodWith(`, volumeMounts: [{name: data, mountPath: /data}]`, `volumes: [{name: "${VOLUME}", emptyDir: {}}]`),
			Want: []string{"warning ... Not found", "not judged"},
		},
		{Name: "a misspelled key that holds one", Settings: on, Input: Document("v1", "ConfigMap", "c", `dta: "${A}"`), Want: []string{"error ... unknown field"}},
		{Name: "a default that follows from one", Settings: on, Input: strings.Replace(PodWith(`, imagePullPolicy: ""`), "image: app", `image: "${IMAGE}"`, 1)},
		{Name: "a rule about what holds one", Settings: on, Input: PotWith(`{lid: true, spout: true, note: "${NOTE}"}`), Want: []string{"warning ... a lid or a spout"}},
		{
			Name: "other values are edited", Settings: on, Input: PodWith(`, env: [{name: A, value: "${A}"}, {name: B, value: 1}]`),
			Want: []string{"quoted"}, Edits: []string{"value: 1", `value: "1"`},
		},
	})
}
