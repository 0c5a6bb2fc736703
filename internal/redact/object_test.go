package redact

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAnObjectIsMaskedByPlace(t *testing.T) {
	const applied = "metadata: {annotations: {a: b, " + LastApplied
	for name, c := range map[string]struct {
		isSecret           bool
		old, current, want string
	}{
		"a Secret":      {true, "data: {a: x, b: x}", "{type: t, data: {a: x, b: z}}", "{type: t, data: {a: (secret), b: '(secret, changed)'}}"},
		"no space":      {true, "{}", "data: {a:x}", "data: {(hidden key): (secret)}"},
		"a stray comma": {true, "data: {a: x}", "data: {a: x,z, b: }", "data: {a: (secret), (hidden key): (secret), b: }"},
		"last applied":  {false, applied + ": x}}", applied + ": z}}", applied + ": '(secret, changed)'}}"},
	} {
		got := Object{Value: parse(t, c.current), IsSecret: c.isSecret, Text: []byte(c.current)}.Masked(parse(t, c.old))
		if !reflect.DeepEqual(got, parse(t, c.want)) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatCountsAsASecret(t *testing.T) {
	for _, c := range []struct {
		kind, object string
		want         bool
	}{
		{"Secret", "{}", true},
		{"secret", "{}", true},
		{"Secert", "stringData: {a: b}", true},
		{"Service", "spec: {}", false},
		{"Configmap", "data: {a: b}", false},
		{"ControllerRevision.apps", "data: {a: b}", false},
	} {
		if got := IsSecret(schema.ParseGroupKind(c.kind), parse(t, c.object)); got != c.want {
			t.Errorf("%s with %s: got %t", c.kind, c.object, got)
		}
	}
}
