package usage

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func newChart(name, template string) *Chart {
	return &Chart{Name: name, Templates: map[string]string{"templates/a.yaml": template}}
}

// unread lists the keys, each with the likely one after a ">".
func unread(t *testing.T, c *Chart, text string) string {
	t.Helper()
	var values map[string]any
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	reads, isKnown := Of(c, values)
	if !isKnown {
		t.Fatal("the chart was not followed")
	}
	var found []string
	for _, u := range reads.Judge(values, text).Unread {
		found = append(found, strings.TrimSuffix(u.Key.String()+">"+u.Likely.String(), ">"))
	}
	return strings.Join(found, " ")
}

func TestWhatATemplateReads(t *testing.T) {
	const values = "web: {port: 1, extra: 2}"
	const onlyPort, all = "web.extra", ""
	for template, want := range map[string]string{
		`{{ .Values.web.port }}`:                                                                   onlyPort,
		`{{ if false }}{{ $.Values.web.port }}{{ end }}`:                                           onlyPort,
		`{{ with .Values.web }}{{ .port }}{{ end }}`:                                               onlyPort,
		`{{ $web := .Values.web | default dict }}{{ $web.port }}`:                                  onlyPort,
		`{{ index .Values "web" "port" }}`:                                                         onlyPort,
		`{{ dig "web" "port" 80 .Values.AsMap }}`:                                                  onlyPort,
		`{{ range list "web" "db" }}{{ (get $.Values .).port }}{{ end }}`:                          onlyPort,
		`{{ range $name, $part := .Values }}{{ $part.port }}{{ end }}`:                             onlyPort,
		`{{ define "a" }}{{ .of.port }}{{ end }}{{ include "a" (dict "of" .Values.web) }}`:         onlyPort,
		`{{ define "a" }}{{ (index . 1).port }}{{ end }}{{ template "a" list $ .Values.web }}`:     onlyPort,
		`{{ define "x.a" }}{{ .Values.web.port }}{{ end }}{{ include (printf "%s.a" "x") . }}`:     onlyPort,
		`{{ $top := fromJson (toJson .) }}{{ $top.Values.web.port }}`:                              onlyPort,
		`{{ tpl "{{ .Values.web.port }}" . }}`:                                                     onlyPort,
		`{{ $v := .Values }}{{ range splitList "." "web.port" }}{{ $v = index $v . }}{{ end }}`:    onlyPort,
		`{{ .Values.web.port }}{{ toYaml .Values.web }}`:                                           all,
		`{{ .Values.web.port }}{{ range $key, $_ := .Values.web }}{{ $key }}{{ end }}`:             all,
		`{{ .Values.web.port }}{{ index .Values.web .Release.Name }}`:                              all,
		`{{ .Values.web.port }}{{ $d := dict }}{{ $_ := merge $d .Values.web }}{{ $d.extra }}`:     all,
		`{{ .Values.web.port }}{{ $d := dict }}{{ $_ := set $d "a" .Values.web }}`:                 all,
		`{{ .Values.web.port }}{{ $v := 1 }}{{ if . }}{{ $v = .Values.web }}{{ end }}{{ $v }}`:     all,
		`{{ define "a" }}{{ .port }}{{ include "a" .next }}{{ end }}{{ include "a" .Values.web }}`: onlyPort,
		`{{ if .Values.web }}on{{ end }}`:                                                          all,
		`{{ .Values.other }}`:                                                                      "web",
	} {
		if got := unread(t, newChart("app", template), values); got != want {
			t.Errorf("%s leaves %q unread, not %q", template, got, want)
		}
	}
}

func TestWhichKeysAreNamed(t *testing.T) {
	db := newChart("db", "{{ .Values.storage.size }} {{ .Values.global.region }}")
	app := newChart("app", "{{ .Values.replicaCount }} {{ .Values.image.tag }} {{ tpl .Values.note . }}")
	app.Subcharts, app.Conditions, app.Tags = map[string]*Chart{"main": db}, []string{"main.enabled"}, []string{"data"}
	app.Values = map[string]any{"old": "same", "main": map[string]any{"old": "same"}}
	for values, want := range map[string]string{
		"replicaCont: 1":                  "replicaCont>replicaCount",
		"image.tag: 1":                    "[image.tag]>image.tag",
		"app: {replicaCount: 1}":          "app>replicaCount",
		"image: {replicaCount: 1}":        "image.replicaCount>replicaCount",
		"{old: same, main: {old: same}}":  "main.old",
		"old: other":                      "old",
		"tag: 1":                          "tag>image.tag",
		"storage: {size: 1}":              "storage>main.storage",
		"db: {storage: {size: 1}}":        "db",
		"global: {regoin: 1, cluster: 1}": "global.regoin>global.region",

		"main: {enabled: false, storage: {size: 1}, global: {region: 1}}": "",
		"tags: {data: true}":                  "",
		"{note: '{{ .Values.own }}', own: 1}": "",
		"{shared: &a {tag: 1}, image: *a}":    "",
		"{gone: null, none: {list: []}}":      "",
	} {
		if got := unread(t, app, values); got != want {
			t.Errorf("%s gives %q, not %q", values, got, want)
		}
	}
}
