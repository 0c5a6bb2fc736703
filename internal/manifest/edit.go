package manifest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// edit notes where a value differs from the text that it came from. A nil edit means nowhere.
type edit struct {
	// replaced says that the value was set or removed, so that none of its text is kept.
	replaced bool
	// renamedFrom is the key under which the text holds this value.
	renamedFrom string
	// dropsDuplicates asks for overridden entries to go, here and below.
	dropsDuplicates bool
	fields          map[string]*edit
	// items is keyed by index in the text.
	items map[int]*edit
	// origins gives each present item's index in the text, or appended. It is nil until one is added or removed.
	origins []int
}

const appended = -1

func (e *edit) origin(index int) int {
	if e == nil || e.origins == nil || index >= len(e.origins) {
		return index
	}
	return e.origins[index]
}

func (e *edit) field(key string) *edit {
	if e == nil {
		return nil
	}
	return e.fields[key]
}

func (e *edit) item(origin int) *edit {
	if e == nil {
		return nil
	}
	return e.items[origin]
}

// touch returns the edit at path, and creates those above it.
func (e *edit) touch(path Path) *edit {
	for _, step := range path {
		if step.IsIndex {
			e = entry(&e.items, e.origin(step.Index))
		} else {
			e = entry(&e.fields, step.Key)
		}
	}
	return e
}

func entry[K comparable](edits *map[K]*edit, key K) *edit {
	if *edits == nil {
		*edits = map[K]*edit{}
	}
	if (*edits)[key] == nil {
		(*edits)[key] = &edit{}
	}
	return (*edits)[key]
}

func (e *edit) trackItems(count int) {
	if e.origins == nil {
		e.origins = make([]int, count)
		for i := range e.origins {
			e.origins[i] = i
		}
	}
}

// removeItem deletes an element of the list at path below root, and notes that in e.
func (e *edit) removeItem(root any, path Path, index int) {
	value, _ := path.In(root)
	list := value.([]any)
	noted := e.touch(path)
	noted.trackItems(len(list))
	noted.origins = slices.Delete(noted.origins, index, index+1)
	store(root, path, slices.Delete(list, index, index+1))
}

func store(root any, path Path, value any) {
	parent, _ := path[:len(path)-1].In(root)
	if last := path.Last(); last.IsIndex {
		parent.([]any)[last.Index] = value
	} else {
		parent.(map[string]any)[last.Key] = value
	}
}

func (o *Object) beginEdit() {
	if o.finished {
		panic(fmt.Sprintf("%s was edited after it was written", o.Ref()))
	}
	if o.edits == nil {
		o.edits = &edit{}
	}
}

// Set puts a copy of value at path. It creates the maps above it that are missing or null.
func (o *Object) Set(path Path, value any) {
	o.beginEdit()
	value = runtime.DeepCopyJSONValue(value)
	for len(path) > 1 && !path.Last().IsIndex && !o.At(path[:len(path)-1]).IsSet() {
		value = map[string]any{path.Last().Key: value}
		path = path[:len(path)-1]
	}
	store(o.value, path, value)
	noted := o.edits.touch(path)
	*noted = edit{replaced: true, renamedFrom: noted.renamedFrom}
}

// Append adds a copy of value to the list at path, or starts the list.
func (o *Object) Append(path Path, value any) {
	list, isList := o.At(path).Value.([]any)
	if !isList {
		o.Set(path, []any{value})
		return
	}
	o.beginEdit()
	noted := o.edits.touch(path)
	noted.trackItems(len(list))
	noted.origins = append(noted.origins, appended)
	store(o.value, path, append(list, runtime.DeepCopyJSONValue(value)))
}

// Remove deletes a map entry or a list item. Later items move up, so remove several from the back.
func (o *Object) Remove(path Path) {
	if !o.At(path).Exists {
		return
	}
	o.beginEdit()
	parent, last := path[:len(path)-1], path.Last()
	if last.IsIndex {
		o.edits.removeItem(o.value, parent, last.Index)
		return
	}
	delete(o.At(parent).Map(), last.Key)
	*o.edits.touch(path) = edit{replaced: true}
}

// Rename gives the map entry at path another key, in the same place in the text.
func (o *Object) Rename(path Path, key string) {
	o.beginEdit()
	parent := path[:len(path)-1]
	moved := *o.edits.touch(path)
	if moved.renamedFrom == "" {
		moved.renamedFrom = path.Last().Key
	}
	store(o.value, parent.Key(key), o.At(path).Value)
	o.Remove(path)
	*o.edits.touch(parent.Key(key)) = moved
}

// Drop leaves the object out of the output.
func (o *Object) Drop() {
	o.beginEdit()
	o.dropped = true
}

// DropDuplicateKeys removes from the text every map entry that a later one of the same key overrides.
func (o *Object) DropDuplicateKeys() {
	o.beginEdit()
	o.edits.dropsDuplicates = true
}

// CanSet reports whether a path can be written without replacing a value of the wrong shape above it.
func (o *Object) CanSet(path Path) bool {
	for depth, step := range path {
		if above := o.At(path[:depth]); !step.IsIndex && above.IsSet() && above.Map() == nil {
			return false
		}
	}
	return true
}
