package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

//go:generate go run -tags generate ../../../tools/gentopology
//go:generate go run -tags generate ../../../tools/genreleases

// topology is how a server-side apply merges a type, or a field where that differs from its type.
type topology struct {
	atomic bool
	keys   []schema.ListKey
}

// builtinShapes derives shapes from the Go types of the API, as they are needed.
// It is no parallel.Memo, since a type may contain itself, and a Memo would then wait for its own result.
var builtinShapes struct {
	sync.Mutex
	byType   map[reflect.Type]*schema.Shape
	topology map[string]topology
	releases map[string]uint
}

func builtinShape(t reflect.Type) *schema.Shape {
	builtinShapes.Lock()
	defer builtinShapes.Unlock()
	if builtinShapes.byType == nil {
		builtinShapes.byType = map[reflect.Type]*schema.Shape{}
		builtinShapes.topology = builtinTopology()
		builtinShapes.releases = builtinFieldReleases()
	}
	return shapeOfType(t)
}

func metadataShape() *schema.Shape { return builtinShape(reflect.TypeFor[metav1.ObjectMeta]()) }

func shapeOfType(t reflect.Type) *schema.Shape {
	if t.Kind() == reflect.Pointer {
		return shapeOfType(t.Elem())
	}
	if shape := builtinShapes.byType[t]; shape != nil {
		return shape
	}
	shape := &schema.Shape{}
	builtinShapes.byType[t] = shape // Before its fields, since a type may contain itself.
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		shape.Type, shape.Check = schema.Quantity, checkQuantity
	case t == reflect.TypeFor[intstr.IntOrString]():
		shape.Type, shape.Check = schema.IntOrText, checkRange(reflect.TypeFor[int32]())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		shape.Check = checkDecodes(t)
	case kind == reflect.String:
		shape.Type = schema.Text
	case kind == reflect.Bool:
		shape.Type = schema.Boolean
	case kind == reflect.Int32 || kind == reflect.Int64 || kind == reflect.Int:
		shape.Type, shape.Check = schema.Integer, checkRange(t)
	case kind == reflect.Float64:
		shape.Type = schema.Number
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		shape.Type, shape.Check = schema.Bytes, checkBase64
	case kind == reflect.Slice:
		shape.Type, shape.Atomic = schema.List, true
		shape.Element = shapeOfType(t.Elem())
	case kind == reflect.Map:
		shape.Type = schema.Map
		shape.Element = shapeOfType(t.Elem())
	case kind == reflect.Struct:
		shape.Type, shape.Fields = schema.Struct, map[string]*schema.Shape{}
		shape.Atomic = builtinShapes.topology[modelName(t)].atomic
		addFields(shape, t, modelName(t))
	}
	return shape
}

func addFields(shape *schema.Shape, t reflect.Type, model string) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			addFields(shape, field.Type, model)
		case name != "" && name != "-":
			child := shapeOfType(field.Type)
			if own, differs := builtinShapes.topology[model+"."+name]; differs {
				copied := *child
				copied.Atomic, copied.Keys = own.atomic, own.keys
				child = &copied
			}
			if minor := builtinShapes.releases[model+"."+name]; minor != 0 {
				copied := *child
				copied.SinceMinor = minor
				child = &copied
			}
			shape.Fields[name] = child
		}
	}
}

func modelName(t reflect.Type) string {
	if model, isModel := reflect.Zero(t).Interface().(interface{ OpenAPIModelName() string }); isModel {
		return strings.TrimPrefix(model.OpenAPIModelName(), "io.k8s.")
	}
	return ""
}

func checkQuantity(value any) error {
	text := strings.TrimSpace(fmt.Sprint(value))
	// The library takes minutes over a number such as 1e999999999, and so would the server.
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > 1000 || len(exponent) > len("-999") {
		return errors.New("the quantity is out of range")
	}
	_, err := resource.ParseQuantity(text)
	return err
}

func checkRange(t reflect.Type) func(any) error {
	return func(value any) error {
		if n, isInt := value.(int64); isInt && t.OverflowInt(n) {
			return fmt.Errorf("must fit into %d bits", t.Bits())
		}
		return nil
	}
}

func checkBase64(value any) error {
	text, _ := value.(string)
	if _, err := base64.StdEncoding.DecodeString(text); err != nil {
		return errors.New("must be base64")
	}
	return nil
}

func checkDecodes(t reflect.Type) func(any) error {
	return func(value any) error {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return json.Unmarshal(encoded, reflect.New(t).Interface())
	}
}
