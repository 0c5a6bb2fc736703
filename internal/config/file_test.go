package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func loadText(t *testing.T, text string) (c Config, dir string, err error) {
	dir = testenv.Tree{DefaultFile: text}.Write(t)
	c, err = Load(filepath.Join(dir, DefaultFile))
	return c, dir, err
}

// Users have stored files in each of these forms, so each must keep opening.
func TestEveryFormGivesTheSameConfig(t *testing.T) {
	const keys = `{namespace: shop, schemas: [crds], kubeVersion: 1.40, only: "server/*, repair/*", disable: [server/defaults], enable: a,
  onError: warn, unknownFields: keep, monitorNamespace: select, maxSize: 1Gi, annotate: yes}`
	for _, text := range []string{keys, "apiVersion: preadmit.dev/v1\nkind: Preadmit\nspec: " + keys, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: " + keys} {
		got, dir, err := loadText(t, text)
		want := Config{
			Namespace: "shop", Schemas: []string{filepath.Join(dir, "crds")}, KubeVersion: "1.40", Only: []string{"server/*", "repair/*"},
			Disable: []string{"server/defaults"}, Enable: []string{"a"}, OnError: Warn, UnknownFields: KeepUnknown, MonitorNamespace: SelectNamespace,
			MaxSize: 1 << 30, Annotate: On,
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngives %+v, %v", text, got, err)
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nkubeversion: 1.34":   `:2: config: unknown key "kubeversion"; did you mean "kubeVersion"?`,
		"onError: warm":         `did you mean "warn"?`,
		"namespace: [a, b]":     "one value, not a list",
		"only: {a: b}":          "text or a list of texts",
		"maxSize: -1":           "not a size",
		"- a":                   "must be a map",
		"a: &a [*a]":            "alias cycle",
		"only: a\n---\nonly: b": ":3: a second document",
		"kind: Preadmit":        "must be a preadmit.dev/v1 Preadmit",
		"apiVersion: preadmit.dev/v1\nkind: Preadmit\nonly: a": ":3: config: unknown key \"only\": the settings of a Preadmit stand under spec",
	} {
		if _, _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestLaterSettingsWinAndSchemasAddUp(t *testing.T) {
	got := Config{Namespace: "a", OnError: Warn, Schemas: []string{"admin"}, Disable: []string{"x"}}.
		Merge(Config{Namespace: "b", Schemas: []string{"app"}, Disable: []string{"y"}})
	if want := (Config{Namespace: "b", OnError: Warn, Schemas: []string{"app", "admin"}, Disable: []string{"y"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
