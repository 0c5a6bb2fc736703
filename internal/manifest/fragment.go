package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// fragment is text that parses on its own: a document, or one item of a List.
type fragment struct {
	document *document
	// gap is the comma and white space before a JSON item.
	gap  []byte
	text []byte
	line int

	root    any
	objects []*Object
	// lender is set by [Borrow].
	lender *Object
	// list is the List at the root, if that is what the fragment holds.
	list *Object
	// In the text of a List without its items, itemLines lines were cut out at the offset itemsAt.
	itemsAt, itemLines int

	// nodes is parsed only for the few fragments that get an edit or a finding.
	nodes     *node
	nodesLock sync.Mutex
	// unedited is root as it was read, for the previews of several objects. nodesLock guards it too.
	unedited any

	// output is the edited text, or nil where nothing was edited.
	output  []byte
	failure error

	// The flags stand together to save memory, since an input may have 200,000 fragments.
	// reencoded says that splicing failed, so that the text was written anew.
	isItem, repeatsKeys, visited, nodesParsed, written, reencoded bool
}

func (f *fragment) decodeText(text []byte) (decoded, error) {
	if value, sure := skim(text); sure {
		return decoded{value: value}, nil
	}
	return f.parseText(text)
}

// parseText is decodeText by the libraries alone.
func (f *fragment) parseText(text []byte) (decoded, error) {
	if f.document.isJSON {
		return decodeJSON(text)
	}
	return decodeYAML(text)
}

func (f *fragment) decode() error {
	if f.lender != nil {
		f.borrow()
		return nil
	}
	if tooDense(f.text) {
		return f.faultAt(1, errTooDense.Error())
	}
	result, err := f.decodeText(f.text)
	if err != nil && f.document.isJSON {
		var syntax *json.SyntaxError
		if errors.As(json.Unmarshal(f.text, &json.RawMessage{}), &syntax) && !strings.Contains(syntax.Error(), "max depth") {
			return f.faultAt(1+countLines(f.text[:max(syntax.Offset-1, 0)]), "invalid JSON")
		}
	}
	if err != nil {
		return f.syntaxFault(err)
	}
	added := int64(result.weight - len(f.text))
	if added > 0 && mayHaveAliases(f.text) && f.document.stream.expansion.Add(added) > MaxAliasExpansion {
		return f.syntaxFault(errExpansion)
	}
	f.root, f.repeatsKeys = result.value, result.repeatsKeys
	return nil
}

// reread parses an object out of text that has been parsed before.
func (f *fragment) reread(text []byte, base Path) map[string]any {
	result, _ := f.decodeText(text)
	value, _ := base.In(result.value)
	fields, _ := value.(map[string]any)
	return fields
}

// parse decodes the fragment and finds its objects.
func (f *fragment) parse() error {
	if err := f.decode(); err != nil {
		return err
	}
	if !f.isItem {
		if f.root == nil {
			return nil
		}
		return f.collect(nil, f.root, nil)
	}
	list := f.document.whole.list
	if f.document.isJSON {
		return f.collect(nil, f.root, list)
	}
	items, _ := f.root.([]any)
	if len(items) != 1 {
		return f.faultAt(1, "an item of the List does not stand on its own")
	}
	return f.collect(Path{}.Index(0), items[0], list)
}

func (f *fragment) collect(base Path, value any, within *Object) error {
	fields, isMap := value.(map[string]any)
	kind := kindOf(fields, within)
	if reason := whyNotAnObject(fields, isMap, kind); reason != "" {
		label, _ := f.find(base)
		return &InputError{f.position(label), reason}
	}
	object := f.newObject(base, fields, kind)
	if !isList(fields) {
		f.objects = append(f.objects, object)
		return nil
	}
	if len(base) == 0 {
		f.list = object
	}
	items, _ := fields["items"].([]any)
	for i, item := range items {
		if err := f.collect(base.Key("items").Index(i), item, object); err != nil {
			return err
		}
	}
	return nil
}

func (f *fragment) newObject(base Path, value map[string]any, kind schema.GroupVersionKind) *Object {
	return &Object{fragment: f, base: base, kind: kind, value: value}
}

// kindOf reads apiVersion and kind. As in kubectl, an item of a typed List may leave out both.
func kindOf(fields map[string]any, within *Object) schema.GroupVersionKind {
	if within != nil && within.kind.Kind != resourceListKind && fields["apiVersion"] == nil && fields["kind"] == nil {
		return within.kind.GroupVersion().WithKind(strings.TrimSuffix(within.kind.Kind, "List"))
	}
	apiVersion, _ := fields["apiVersion"].(string)
	kind, _ := fields["kind"].(string)
	groupVersion, _ := schema.ParseGroupVersion(apiVersion)
	return groupVersion.WithKind(kind)
}

func whyNotAnObject(fields map[string]any, isMap bool, kind schema.GroupVersionKind) string {
	switch {
	case !isMap:
		return "this is not a Kubernetes object: it must be a map with apiVersion and kind"
	case kind.Version == "" && kind.Kind == "":
		return "this is not a Kubernetes object: it has no apiVersion and no kind"
	case kind.Kind == "":
		return "the object has no kind"
	case kind.Version == "" && fields["apiVersion"] != nil:
		return fmt.Sprintf("the apiVersion of this %.63q is not of the form group/version", kind.Kind)
	case kind.Version == "":
		return fmt.Sprintf("this %.63q has no apiVersion", kind.Kind)
	case isEnvelope(kind) && !isList(fields):
		return fmt.Sprintf("the items of a %s must be a list", kind.Kind)
	}
	return ""
}

// holdsOnly reports whether the fragment is the text of this object and of nothing else.
func (f *fragment) holdsOnly(o *Object) bool {
	return len(f.objects) == 1 && f.objects[0] == o && len(o.base) <= 1
}

func (f *fragment) dropped() bool {
	return len(f.objects) == 1 && f.holdsOnly(f.objects[0]) && f.objects[0].dropped
}

func (f *fragment) result() []byte {
	if f.output != nil {
		return f.output
	}
	return f.text
}

func (f *fragment) tree() *node {
	f.nodesLock.Lock()
	defer f.nodesLock.Unlock()
	if !f.nodesParsed {
		f.nodes = parseNodes(f.text, f.document.isJSON)
		f.nodesParsed = true
	}
	return f.nodes
}

func (f *fragment) freeNodes() {
	f.nodesLock.Lock()
	defer f.nodesLock.Unlock()
	f.nodes = nil
	f.nodesParsed = false
}
