// Package lossless turns a value into bytes only if it comes back the same. A cache that keeps nothing else cannot change a result,
// whatever fields its types get later.
package lossless

import (
	"math"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// decoder gives the types that a manifest's values have. It reads only what this program wrote, and so needs no limits.
var decoder = sync.OnceValue(func() cbor.DecMode {
	mode, _ := cbor.DecOptions{
		IntDec: cbor.IntDecConvertSignedOrFail, DefaultMapType: reflect.TypeFor[map[string]any](), UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode() // The options are valid.
	return mode
})

// Encode returns false for a value that CBOR cannot hold, such as one with a private field that is set.
func Encode[T any](value T) (data []byte, isLossless bool) {
	data, err := cbor.Marshal(value)
	decoded, isDecoded := Decode[T](data)
	return data, err == nil && isDecoded && reflect.DeepEqual(value, decoded)
}

// Decode returns false for no data.
func Decode[T any](data []byte) (value T, isDecoded bool) {
	err := decoder().Unmarshal(data, &value)
	return value, err == nil
}
