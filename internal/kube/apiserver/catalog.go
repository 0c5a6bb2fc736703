package apiserver

import (
	"fmt"
	"maps"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// CatalogKind judges by a schema that may be years older or newer than the cluster's CRD. It is safe for concurrent use.
//
// Within one API version a field keeps its type, and nobody names a new field one slip from an old one, so only those
// two refusals are certain. Enums grow, and patterns, bounds, required fields and rules are loosened, so theirs are doubtful.
type CatalogKind struct {
	name    kschema.GroupVersionKind
	root    *structural.Structural
	rules   *lazyRules
	webhook func(object map[string]any)
}

// NewCatalogKind takes a schema from [schema.ReadCatalogFile].
func NewCatalogKind(name kschema.GroupVersionKind, root *structural.Structural, assumed Assumptions) *CatalogKind {
	return &CatalogKind{name: name, root: root, rules: newLazyRules(root), webhook: assumed.Webhooks[name.GroupKind()]}
}

// Judge does not change the object, and leaves its metadata to [Kind.Judge].
func (k *CatalogKind) Judge(object map[string]any) []Refusal {
	stated := maps.Clone(object)
	delete(stated, "status")
	s := sifter{takesFractions: schema.IsOfOpenShift(k.name.Group), path: make(manifest.Path, 0, 16)}
	known, isMap := s.sift(k.root, stated).(map[string]any)
	if isMap && k.rules != nil && (*schema.Shape)(nil).Measure(known).Bytes <= maxRequestSize {
		defaulting.Default(known, k.root)
		if k.webhook != nil {
			k.webhook(known)
		}
		broken := k.rules.validate(known, s.gaps)
		for _, refusal := range refusalsOf(object, k.name, broken[:min(len(broken), maxErrors)]...) {
			refusal.Doubtful = true
			s.refusals = append(s.refusals, refusal)
		}
	}
	for i, refusal := range s.refusals {
		s.refusals[i].Doubtful = refusal.Doubtful || mayBeCoerced(object, refusal.Path)
	}
	slices.SortStableFunc(s.refusals, func(a, b Refusal) int { return schema.ComparePaths(a.Path, b.Path) })
	return s.refusals[:min(len(s.refusals), maxErrors)]
}

// sifter copies what a schema knows of an object, and notes the rest.
type sifter struct {
	// takesFractions says that an int-or-string may be a quantity of a Go type, which takes 0.5.
	takesFractions bool
	path           manifest.Path
	refusals       []Refusal
	// gaps has the fields that are refused or unknown, above which no CEL rule is run.
	// A rule such as "one of a and b must be set" may have gained a field that this schema lacks.
	gaps []manifest.Path
}

func (s *sifter) refuse(refusal Refusal) {
	s.refusals = append(s.refusals, refusal)
	s.gaps = append(s.gaps, refusal.Path)
}

var doubtful = Certainty{Doubtful: true}

// sift returns nil for a value of the wrong type.
func (s *sifter) sift(node *structural.Structural, value any) any {
	if value == nil {
		return nil
	}
	if reason := whyMisfit(node, value); reason != "" {
		if _, isFraction := value.(float64); isFraction && node.XIntOrString && s.takesFractions {
			return fmt.Sprint(value)
		}
		s.refuse(Refusal{Path: slices.Clone(s.path), Message: reason})
		return nil
	}
	if node.ValueValidation != nil {
		if reason := whyOutOfLimits(node.ValueValidation, value); reason != "" {
			s.refuse(Refusal{Path: slices.Clone(s.path), Message: reason, Certainty: doubtful})
		}
	}
	switch v := value.(type) {
	case map[string]any:
		return s.siftMap(node, v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = s.below(manifest.Step{Index: i, IsIndex: true}, node.Items, item)
		}
		s.noteRepeats(node.XListMapKeys, v)
		return items
	}
	return value
}

// noteRepeats refuses an item whose keys an earlier one has.
func (s *sifter) noteRepeats(keys []string, items []any) {
	if len(keys) == 0 {
		return
	}
	isSeen := map[string]bool{}
	for i, item := range items {
		fields, _ := item.(map[string]any)
		identity := map[string]any{}
		for _, key := range keys {
			if isShortScalar(fields[key]) && fields[key] != nil {
				identity[key] = fields[key]
			}
		}
		text := manifest.Inline(identity)
		if isSeen[text] && len(identity) == len(keys) {
			s.refuse(Refusal{Path: s.path.Index(i), Message: field.Duplicate(nil, identity).ErrorBody(), Certainty: doubtful})
		}
		isSeen[text] = true
	}
}

func (s *sifter) below(step manifest.Step, node *structural.Structural, value any) any {
	if node == nil {
		return withoutNulls(value)
	}
	s.path = append(s.path, step)
	defer func() { s.path = s.path[:len(s.path)-1] }()
	return s.sift(node, value)
}

func (s *sifter) siftMap(node *structural.Structural, fields map[string]any) map[string]any {
	others := node.AdditionalProperties
	isOpen := node.XPreserveUnknownFields || (others != nil && others.Bool) || (others == nil && len(node.Properties) == 0)
	known := make(map[string]any, len(fields))
	var misspelled []string
	for key, value := range fields {
		var child *structural.Structural
		switch property, isDeclared := node.Properties[key]; {
		case isDeclared:
			child = &property
		case !isOpen:
			misspelled = append(misspelled, s.noteUnknown(node, fields, key))
			continue
		case others != nil:
			child = others.Structural
		}
		// The server prunes a null or gives it the default, unless the schema allows it.
		if kept := s.below(manifest.Step{Key: key}, child, value); kept != nil {
			known[key] = kept
		}
	}
	if node.ValueValidation != nil {
		for _, name := range node.ValueValidation.Required {
			if fields[name] == nil && !slices.Contains(misspelled, name) {
				s.refuse(Refusal{Path: s.path.Key(name), Message: field.ErrorTypeRequired.String(), Unless: Completed, Certainty: doubtful})
			}
		}
	}
	return known
}

// noteUnknown returns the field that was probably meant, or "".
func (s *sifter) noteUnknown(node *structural.Structural, fields map[string]any, key string) (meant string) {
	best := schema.Unlike
	for name := range node.Properties {
		if likeness := weigh(node, fields, key, name); likeness > best || (likeness == best && name < meant) {
			meant, best = name, likeness
		}
	}
	if best == schema.Unlike {
		s.gaps = append(s.gaps, s.path.Key(key))
		return ""
	}
	// The tools that make catalogs leave the top of an object open. Below it, a schema that does so may mean it.
	isClosed := node.AdditionalProperties != nil || len(s.path) == 0
	s.refuse(Refusal{
		Path: s.path.Key(key), Message: unknownField, Hint: fmt.Sprintf("; did you mean %q?", meant),
		IsOfUnknownField: true, Certainty: Certainty{Doubtful: best != schema.Slip || !isClosed},
	})
	return meant
}

// weigh decides by the values whether an unknown key is a Slip for a declared name, merely Similar to it, or Unlike it.
func weigh(node *structural.Structural, fields map[string]any, key, name string) schema.Likeness {
	likeness := schema.Compare(key, name)
	if likeness == schema.Unlike || likeness == schema.Slip {
		return likeness
	}
	property := node.Properties[name]
	fits := fields[key] != nil && whyMisfit(&property, fields[key]) == ""
	// Where an API has both numbers, the plural is a list of the singular, text with commas, or a map with other fields.
	tellsApart := schema.TypeOf(&property) != schema.Any && schema.TypeOf(&property) != schema.Text
	switch {
	case likeness != schema.Similar && fits && tellsApart && declaresAll(&property, fields[key]):
		return schema.Slip
	case fields[name] != nil:
		return schema.Unlike
	case likeness == schema.Singular || fits:
		return schema.Similar
	}
	return schema.Unlike
}

func declaresAll(node *structural.Structural, value any) bool {
	fields, _ := value.(map[string]any)
	for key := range fields {
		if _, isDeclared := node.Properties[key]; !isDeclared && node.Properties != nil {
			return false
		}
	}
	return true
}

func whyMisfit(node *structural.Structural, value any) string {
	return whyUndecodable(&schema.Site{Field: manifest.Field{Value: value}, Shape: &schema.Shape{Type: schema.TypeOf(node)}})
}
