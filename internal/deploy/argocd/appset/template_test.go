package appset

import (
	"context"
	"errors"
	"strings"
	"testing"
	"text/template"
)

func fill(ctx context.Context, text string) (string, error) {
	filler := &templates{true, "missingkey=default", newBudget(ctx), map[string]*template.Template{}}
	return filler.fill(text, sample())
}

func sample() parameters {
	return parameters{"text": "a-b", "null": nil, "number": 2.0, "list": []any{"x", nil}, "map": parameters{"k": "v"}, "labels": map[string]string{"l": "m"}}
}

func TestMeteringChangesNoResult(t *testing.T) {
	for _, text := range []string{
		`{{ .missing }} {{ .null }} {{ .missing.deeper }} {{ .labels.none }} {{ .map }} {{ .list }} {{ 1.0 }} {{ 'a' }}`,
		`{{ eq .missing "a" }} {{ eq .null nil }} {{ .text | eq "a-b" }} {{ ne .number 2.0 }} {{ eq (len .list) 1 2 }}`,
		`{{ range $i, $x := .list }}{{ $i }}{{ $x }}{{ end }}{{ range .missing }}a{{ else }}b{{ end }}{{ range 3 }}{{ if eq . 1 }}{{ break }}{{ end }}{{ . }}{{ end }}`,
		`{{ define "d" }}<{{ . }}>{{ end }}{{ template "d" .text }}{{ block "b" .number }}{{ . }}{{ end }}`,
		`{{ define "only" }}{{ end }}`,
		`{{ with .missing }}a{{ else with .map }}{{ .k }}{{ end }} {{ or .missing .text }} {{ and .missing (fail "no") }}`,
		`{{ $d := dict }}{{ $_ := set $d "a" .list }}{{ $_ = merge $d .map (dict "z" nil) }}{{ toJson $d }} {{ mustMergeOverwrite $d }}`,
		`{{ (semver "1.2.3").Major }} {{ semver "1.2.3" }} {{ (toDate "2006" "2020").Format "06" }} {{ printf "%05s %v" .text .missing }}`,
		`{{ .missing | default "d" | quote }} {{ until 3 }} {{ seq 3 }} {{ regexReplaceAll "-(.)" .text "$1" }} {{ .map | toYaml | nindent 2 }} {{ list | join "," }}`,
	} {
		var want strings.Builder
		if err := template.Must(template.New("").Funcs(functions()).Parse(text)).Execute(&want, sample()); err != nil {
			t.Fatal(err)
		}
		if got, err := fill(t.Context(), text); err != nil || got != want.String() {
			t.Errorf("%s\ngot  %q, %v\nwant %q", text, got, err, want.String())
		}
	}
}

func TestArgoCDFunctions(t *testing.T) {
	for text, want := range map[string]string{
		`{{ normalize "-Fresh_Fish.é" }}`:                               "fresh-fish",
		`{{ slugify "feat/A..b" }}`:                                     "feat-a-b",
		`{{ slugify 9 "feat/long-name" }}`:                              "feat-long",
		`{{ slugify 7 "feat/long-name" }}`:                              "feat",
		`{{ slugify 7 false "feat/long-name" }}`:                        "feat-lo",
		`{{ (fromYaml "a: 1").a }} {{ fromYamlArray "[b]" }}`:           "1 [b]",
		`{{ $d := dict "b" 1 "a" 2 }}{{ keys $d }}{{ values $d }}`:      "[a b][2 1]",
		`{{ $d := dict }}{{ mergeOverwrite $d (dict "x" $d) $d $d }}`:   "map[x:map[]]",
		`{{ range until 1000 }}{{ range 100 }}{{ end }}{{ end }}finish`: "finish",
	} {
		if got, err := fill(t.Context(), text); err != nil || got != want {
			t.Errorf("%s gave %q, %v, want %q", text, got, err, want)
		}
	}
	for _, name := range []string{"env", "expandenv", "getHostByName", meterLeave} {
		if _, err := fill(t.Context(), "{{ if false }}{{ "+name+" 1 }}{{ end }}"); err == nil || !strings.Contains(err.Error(), "not defined") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestCostlyTemplatesAreStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("this test uses up the budget of an expansion")
	}
	// Each step is small, but the printed value doubles sixty times.
	const shared = `{{ $root := dict }}{{ $at := $root }}{{ range 60 }}{{ $next := dict }}{{ $_ := set $at "a" $next }}{{ $_ = set $at "b" $next }}{{ $at = $next }}{{ end }}`
	const large = `{{ $s := repeat 100000 "a" }}`
	for _, text := range []string{
		`{{ until 1000000000 }}`,
		`{{ untilStep 0 9223372036854775807 4611686018427387905 }}`,
		`{{ seq 1000000000 }}`,
		`{{ repeat 1000000000 "a" }}`,
		`{{ indent 1000000000 "a" }}`,
		`{{ randAlpha 1000000000 }}`,
		`{{ printf "%999999v" (until 10000) }}`,
		`{{ range 1000000000000 }}{{ end }}`,
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
		`{{ $s := "a" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $t := toDate "2006-01-02" "2020-11-11" }}{{ $s := "1" }}{{ range 64 }}{{ $s = $t.Format $s }}{{ end }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" $d }}`,
		shared + `{{ $root }}`,
		shared + `{{ eq $root $root }}`,
		shared + `{{ toJson $root }}`,
		large + `{{ range 1000 }}{{ $s }}{{ end }}`,
		large + `{{ replace "a" $s $s }}`,
		large + `{{ mustRegexReplaceAll "a" $s $s }}`,
		large + `{{ regexMatch (repeat 20 "a{1000}") $s }}`,
		large + `{{ join $s (until 10000) }}`,
		large + `{{ fromYamlArray (print "[&a " $s (repeat 10000 ", *a") "]") }}`,
		`{{ uniq (until 100000) }}`,
		`{{ range 1000 }}{{ genPrivateKey "ed25519" }}{{ end }}`,
		strings.Repeat("{{ if 1 }}", 200) + strings.Repeat("{{ end }}", 200),
	} {
		if _, err := fill(t.Context(), text); !errors.Is(err, ErrLimit) {
			t.Errorf("%.200s gave %v", text, err)
		}
	}
}

func TestCancellationStopsATemplate(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := fill(ctx, `{{ range 1000000 }}{{ end }}`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
