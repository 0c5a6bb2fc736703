package standin

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

func (s *Set) addRandom(functions template.FuncMap) {
	// A draw that begins with a letter is a string in YAML. One with a capital is no valid name, as nearly all real ones are not.
	functions["randAlpha"] = s.text("randAlpha", "random", upper, lower+upper)
	functions["randAlphaNum"] = s.text("randAlphaNum", "random", upper, lower+upper+digits)
	functions["randAscii"] = s.text("randAscii", "random", upper, lower+upper+digits+"-_./+=")
	functions["randNumeric"] = s.text("randNumeric", "1", digits[2:], digits)
	functions["randBytes"] = func(count int) string { return base64.StdEncoding.EncodeToString(s.bytes("randBytes", count)) }
	functions["randInt"] = s.randInt
	functions["uuidv4"] = s.uuid
	functions["shuffle"] = s.shuffle
	functions["keys"] = s.keys
	functions["values"] = s.values
}

// text returns a function that draws a first character and then others. Once it is fixed, it repeats a word.
func (s *Set) text(function, word, first, others string) func(int) string {
	return func(length int) string {
		source, isFixed := s.draw(function)
		length = max(length, 0)
		if isFixed {
			return strings.Repeat(word, length/len(word)+1)[:length]
		}
		drawn := make([]byte, length)
		random, alphabet := rand.New(source), first
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
			alphabet = others
		}
		return string(drawn)
	}
}

// randInt draws the lowest number only once it is fixed, so that the two modes differ wherever they can.
func (s *Set) randInt(lowest, beyond int) int {
	source, isFixed := s.draw("randInt")
	if beyond == lowest+1 || (isFixed && beyond > lowest) {
		return lowest
	}
	return lowest + 1 + rand.New(source).IntN(beyond-lowest-1)
}

func (s *Set) uuid() string {
	b := s.bytes("uuidv4", 16)
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (s *Set) shuffle(text string) string {
	source, isFixed := s.draw("shuffle")
	characters := []rune(text)
	if !isFixed {
		rand.New(source).Shuffle(len(characters), func(i, j int) { characters[i], characters[j] = characters[j], characters[i] })
	}
	return string(characters)
}

// keys and values come in a random order in Helm, as they do in Go.
func (s *Set) keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, s.order("keys", dict)...)
	}
	return keys
}

func (s *Set) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range s.order("values", dict) {
		values = append(values, dict[key])
	}
	return values
}

func (s *Set) order(function string, dict map[string]any) []string {
	keys := slices.Sorted(maps.Keys(dict))
	if len(keys) > 1 && !s.call(function) {
		slices.Reverse(keys)
	}
	return keys
}
