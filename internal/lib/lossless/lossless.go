// Package lossless turns a value into JSON only if it comes back the same. A cache that keeps nothing else cannot change a result,
// whatever fields its types get later.
package lossless

import (
	"encoding/json"
	"reflect"

	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Encode returns false for a value that JSON cannot hold, such as one with a private field that is set.
func Encode[T any](value T) (text []byte, isLossless bool) {
	text, err := json.Marshal(value)
	decoded, isDecoded := Decode[T](text)
	return text, err == nil && isDecoded && reflect.DeepEqual(value, decoded)
}

// Decode reads whole numbers as int64, as manifests have them.
func Decode[T any](text []byte) (value T, isDecoded bool) {
	err := kubejson.Unmarshal(text, &value)
	return value, err == nil
}
