package input

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest/manifesttest"
)

func TestLineInTemplate(t *testing.T) {
	lines := strings.Split(`{{- if .Values.on }}
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  template:
    type: nested
  ports:
  {{- range .Values.ports }}
  - name: a
    port: 1
  - name: b
    protocol: TCP
  {{- end }}
  type: ClusterIP
---
kind: Secret
metadata:
  name: a
---
kind: Secret
metadata:
  name: "b"
{{- end }}`, "\n")
	for _, test := range []struct {
		kind, name, field string
		want              int
	}{
		{"Service", "x", "", 2},
		{"Service", "x", "spec.type", 17},
		{"Service", "x", "metadata.labels.a/b", 5},
		{"Service", "x", "metadata.type", 3},
		{"Service", "x", "spec.ports.0.port", 13},
		{"Service", "x", "spec.ports.0.protocol", 12},
		{"Service", "x", "spec.ports.1.name", 10},
		{"Secret", "b", "metadata.name", 25},
		{"Secret", "c", "metadata.name", 1},
		{"Pod", "x", "spec", 1},
	} {
		if got := lineInTemplate(lines, finding.Ref{Kind: test.kind, Name: test.name}, manifesttest.Path(test.field)); got != test.want {
			t.Errorf("%v: got line %d", test, got)
		}
	}
}
