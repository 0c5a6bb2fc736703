// Package standin replaces the template functions of Helm whose result differs with each render.
//
// A stand-in is cheap, valid for its kind, and the same in every run. So it is no secret, and must never be applied.
//
// Each function has two modes. At first every call gives another value, as a real draw does, so that names stay distinct.
// A function that is fixed gives a value that depends on its arguments alone, and so stays the same when a change adds
// or moves other calls. [Trace] compares the two to find the fields that a function reaches.
package standin

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"text/template"
)

// Set is the stand-ins of one render.
type Set struct {
	// Seed keeps the values of different releases apart.
	Seed string
	// Fixed names the functions that are fixed.
	Fixed []string
	// Called names those that the render has used, in the order of their first use.
	Called []string

	calls map[string]int
}

// Functions returns them all, by their names in Helm.
func (s *Set) Functions() template.FuncMap {
	functions := template.FuncMap{}
	s.addRandom(functions)
	s.addEncryption(functions)
	s.addCertificates(functions)
	s.addClock(functions)
	return functions
}

// call notes the use of a function, and reports whether that is fixed.
func (s *Set) call(function string) (isFixed bool) {
	if s.calls == nil {
		s.calls = map[string]int{}
	}
	if s.calls[function] == 0 {
		s.Called = append(s.Called, function)
	}
	s.calls[function]++
	return slices.Contains(s.Fixed, function)
}

// draw is call for a function that needs random numbers.
func (s *Set) draw(function string) (source *rand.ChaCha8, isFixed bool) {
	seed := function
	isFixed = s.call(function)
	if !isFixed {
		seed = fmt.Sprint(s.Seed, function, s.calls[function])
	}
	return rand.NewChaCha8(sha256.Sum256([]byte(seed))), isFixed
}

// bytes draws that many.
func (s *Set) bytes(function string, count int) []byte {
	source, _ := s.draw(function)
	drawn := make([]byte, count)
	_, _ = source.Read(drawn) // It never fails.
	return drawn
}
