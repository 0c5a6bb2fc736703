package argoapi

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheTableNamesOnlyItsOwnTypes(t *testing.T) {
	table := types()
	for name := range table.structs {
		if table.lines[name] == nil {
			t.Errorf("no line describes %q", name)
		}
	}
	for name := range table.lines {
		if table.structs[name] == nil && !strings.Contains(typeTable, "+"+name+" ") {
			t.Errorf("nothing uses %q", name)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(table.since)), config.ArgoCDVersion{}) {
		t.Error("a release cannot be read")
	}
}

func TestTheTableAgreesWithTheRealCRDs(t *testing.T) {
	for _, path := range testenv.Glob(t, testenv.Shared(t, "crds", "argo-cd", "*.yaml")) {
		source, err := manifest.ReadFile(path, manifest.DefaultMaxSize)
		if err != nil {
			t.Fatal(err)
		}
		stream, err := manifest.Load(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range stream.Objects() {
			crd := schema.NewCRD(o)
			real, err := crd.Read(version)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, crd.Kind.Kind, types().structs[crd.Kind.Kind].Fields["spec"], real.Shape(nil).Fields["spec"], new(real.Props.Properties["spec"]))
		}
	}
}

func compare(t *testing.T, path string, own, real *schema.Shape, props *apiextensions.JSONSchemaProps) {
	switch {
	case own.Undeclared == schema.Kept && (real.Undeclared == schema.Kept || real.Type == schema.Map):
	case own.Type != real.Type:
		t.Errorf("%s has the type %d, and %d in the CRD", path, own.Type, real.Type)
	case own.Type == schema.List:
		compare(t, path+"[]", own.Element, real.Element, props.Items.Schema)
	case own.Type == schema.Map:
		compare(t, path+"{}", own.Element, real.Element, props.AdditionalProperties.Schema)
	case !slices.Equal(slices.Sorted(slices.Values(own.Required)), slices.Sorted(slices.Values(props.Required))):
		t.Errorf("%s requires %v, and %v in the CRD", path, own.Required, props.Required)
	}
	for name := range real.Fields {
		if own.Fields[name] == nil {
			t.Errorf("%s lacks %s", path, name)
		} else {
			compare(t, path+"."+name, own.Fields[name], real.Fields[name], new(props.Properties[name]))
		}
	}
	for name, field := range own.Fields {
		if _, isLate := types().since[field]; real.Fields[name] == nil && !isLate {
			t.Errorf("the CRD lacks %s.%s", path, name)
		}
	}
}
