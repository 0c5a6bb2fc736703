package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/internal/manifest"
)

// CRDKind is the kind of a CustomResourceDefinition.
var CRDKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// CRD is a CustomResourceDefinition. Its schemas are large, and are parsed only by [CRD.Read].
type CRD struct {
	Kind       kschema.GroupKind
	Namespaced bool
	// Served and Retired list the versions with served true and false.
	Served, Retired []string
	// HasConversionWebhook is false when the versions differ in nothing but their name and schema.
	HasConversionWebhook bool
	// InInput says that the CRD is itself being checked, so that a broken schema is reported there and does not end the run.
	InInput bool

	object *manifest.Object
}

// NewCRD returns nil for an object of another kind.
func NewCRD(o *manifest.Object) *CRD {
	if o.Kind() != CRDKind {
		return nil
	}
	crd := headOf(o.Outline(schemaKey).Get("spec"))
	crd.object = o
	return crd
}

const schemaKey = "openAPIV3Schema"

// APIsIn returns the kinds that a CRD serves, without parsing its schemas. It returns false unless the text is plainly one CRD.
func APIsIn(text []byte) (apis []kschema.GroupVersionKind, isCRD bool) {
	if !bytes.Contains(text, []byte("kind: "+CRDKind.Kind)) {
		return nil, false
	}
	root, _ := manifest.Outline(text, schemaKey)
	if !root.Exists || root.Get("kind").Text() != CRDKind.Kind || root.Get("apiVersion").Text() != CRDKind.GroupVersion().String() {
		return nil, false
	}
	return headOf(root.Get("spec")).APIs(), true
}

// APIs returns the kind in each version that is served.
func (c *CRD) APIs() (apis []kschema.GroupVersionKind) {
	for _, version := range c.Served {
		apis = append(apis, c.Kind.WithVersion(version))
	}
	return apis
}

func headOf(spec manifest.Field) *CRD {
	crd := &CRD{
		Kind:       kschema.GroupKind{Group: spec.Get("group").Text(), Kind: spec.Get("names", "kind").Text()},
		Namespaced: spec.Get("scope").Text() != string(apiextensionsv1.ClusterScoped),
	}
	crd.HasConversionWebhook = spec.Get("conversion", "strategy").Text() == string(apiextensionsv1.WebhookConverter)
	for _, version := range spec.Get("versions").Items() {
		if version.Get("served").IsTrue() {
			crd.Served = append(crd.Served, version.Get("name").Text())
		} else {
			crd.Retired = append(crd.Retired, version.Get("name").Text())
		}
	}
	return crd
}

// Serving returns the first of the CRDs that serves a version, or nil.
func Serving(crds []*CRD, version string) *CRD {
	if i := slices.IndexFunc(crds, func(crd *CRD) bool { return slices.Contains(crd.Served, version) }); i >= 0 {
		return crds[i]
	}
	return nil
}

// Plural returns the kind's name in a URL.
func (c *CRD) Plural() string { return c.object.Get("spec", "names", "plural").Text() }

// version returns the entry of a version that the CRD has.
func (c *CRD) version(name string) manifest.Field {
	versions := c.object.Get("spec", "versions").Items()
	return versions[slices.IndexFunc(versions, func(v manifest.Field) bool { return v.Get("name").Text() == name })]
}

// Deprecation returns the warning that the server gives for a served version, or "".
func (c *CRD) Deprecation(name string) string {
	if !c.version(name).Get("deprecated").IsTrue() {
		return ""
	}
	successor := name
	for _, other := range c.Served {
		if !c.version(other).Get("deprecated").IsTrue() && kubeversion.CompareKubeAwareVersionStrings(successor, other) < 0 {
			successor = other
		}
	}
	usual := fmt.Sprintf("%s/%s %s is deprecated", c.Kind.Group, name, c.Kind.Kind)
	if successor != name {
		usual += fmt.Sprintf("; use %s/%s %s", c.Kind.Group, successor, c.Kind.Kind)
	}
	return cmp.Or(c.version(name).Get("deprecationWarning").Text(), usual)
}

// Version is one served version of a CRD, in the forms that the API server works with.
type Version struct {
	Props        *apiextensions.JSONSchemaProps
	Structural   *structural.Structural
	Subresources apiextensions.CustomResourceSubresources
}

// Read parses the schema of a served version.
func (c *CRD) Read(name string) (*Version, error) {
	field := c.version(name)
	version, err := readVersion(field)
	if err != nil {
		return nil, fmt.Errorf("%s: CRD %s: version %s cannot be used: %w", c.object.Position(field.Path), c.object.Name(), name, err)
	}
	return version, nil
}

func readVersion(field manifest.Field) (*Version, error) {
	root := field.Get("schema", schemaKey)
	if !root.IsSet() {
		return nil, errors.New("it has no schema.openAPIV3Schema")
	}
	encoded, err := json.Marshal(map[string]any{"Props": WithoutDescriptions(root.Value), "Subresources": field.Get("subresources").Value})
	if err != nil {
		return nil, err
	}
	var external struct {
		Props        apiextensionsv1.JSONSchemaProps
		Subresources apiextensionsv1.CustomResourceSubresources
	}
	if err := json.Unmarshal(encoded, &external); err != nil {
		return nil, err
	}
	version := &Version{Props: &apiextensions.JSONSchemaProps{}}
	if err := errors.Join(
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external.Props, version.Props, nil),
		apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(
			&external.Subresources, &version.Subresources, nil),
	); err != nil {
		return nil, err
	}
	if version.Structural, err = structural.NewStructural(version.Props); err != nil {
		return nil, err
	}
	if faults := structural.ValidateStructural(nil, version.Structural); len(faults) > 0 {
		return nil, fmt.Errorf("its schema is not structural: %w", faults[0])
	}
	return version, nil
}

// WithoutDescriptions returns an OpenAPI schema without its descriptions, which are most of its size.
// A property that is called description stays, and so does whatever is inside a default.
func WithoutDescriptions(schema any) any {
	if list, isList := schema.([]any); isList {
		stripped := make([]any, len(list))
		for i, item := range list {
			stripped[i] = WithoutDescriptions(item)
		}
		return stripped
	}
	keywords, isMap := schema.(map[string]any)
	if !isMap {
		return schema
	}
	stripped := make(map[string]any, len(keywords))
	for keyword, value := range keywords {
		properties, hasProperties := value.(map[string]any)
		switch {
		case keyword == "description":
		case keyword == "properties" && hasProperties:
			each := make(map[string]any, len(properties))
			for name, property := range properties {
				each[name] = WithoutDescriptions(property)
			}
			stripped[keyword] = each
		case slices.Contains([]string{"items", "additionalProperties", "allOf", "anyOf", "oneOf", "not"}, keyword):
			stripped[keyword] = WithoutDescriptions(value)
		default:
			stripped[keyword] = value
		}
	}
	return stripped
}
