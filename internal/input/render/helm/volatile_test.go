package helm

import (
	"testing"
)

func TestVolatilityDependsOnTheAction(t *testing.T) {
	for text, want := range map[string]volatility{
		`{{ keys .Values.m | join "," }}`:                       usesRandom,
		`{{ range values .Values.m }}{{ . }}{{ end }}`:          usesRandom,
		`{{ keys .Values.m | sortAlpha | join "," }}`:           0,
		`{{ len (keys .Values.m) }}`:                            0,
		`{{ if keys .Values.m }}a{{ end }}`:                     0,
		`{{ printf "not in %s" (keys $presets) | fail }}`:       0,
		`keys: {{ .Values.keys }} {{ $values }} {{ "values" }}`: 0,
		`{{ dateInZone "15:04:05" "" "UTC" }}`:                  readsClock,
		`{{ .Values.built | date "2006" }}`:                     readsClock,
		`{{ .Values.built | int64 | date "2006" }}`:             0,
		`{{ toDate "2006" .Values.built | date "06" }}`:         0,
	} {
		var got volatility
		for _, use := range templateUses("templates/a.yaml", []byte(text)) {
			got |= use.volatility
		}
		if got != want {
			t.Errorf("%s has the volatility %d, want %d", text, got, want)
		}
	}
}
