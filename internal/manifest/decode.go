package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml11 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"
)

// decoded is the value of a fragment, as kubectl would send it.
type decoded struct {
	value any
	// repeatsKeys says that a key may be stated twice. Overriding a merged key sets it too.
	repeatsKeys bool
	// weight is about the length of the value with every alias written out.
	weight int
}

var (
	errTrailing  = errors.New("more text follows the end of the document; check the indentation, or put a --- line between objects")
	errKey       = errors.New("a map key is null, a list or a map; an unrendered {{ template }} reads like that")
	errKeyClash  = errors.New("two keys of one map, such as 1 and \"1\", become the same string")
	errNotFinite = errors.New(".inf and .nan cannot be sent to Kubernetes; quote the value if it is text")
)

// decodeYAML uses the parser that sigs.k8s.io/yaml uses, without that package's detour through JSON.
func decodeYAML(text []byte) (decoded, error) {
	if expandsTaggedValues(text) {
		return decoded{}, errExpansion
	}
	raw, err := parseYAML(text, true)
	_, repeatsKeys := errors.AsType[*yaml11.TypeError](err)
	if repeatsKeys {
		raw, err = parseYAML(text, false)
	}
	if err != nil {
		return decoded{}, err
	}
	result := decoded{repeatsKeys: repeatsKeys}
	result.value, err = result.convert(raw, 0)
	return result, err
}

func parseYAML(text []byte, strict bool) (any, error) {
	if bytes.Contains(text, []byte("\r\r\n")) {
		// kubectl turns CRLF into LF first, so it sees one line end here where YAML sees two.
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	var input io.Reader = bytes.NewReader(text)
	if !bytes.HasSuffix(text, []byte("\n")) {
		// kubectl ends every line, which matters to a block scalar at the end of a file.
		input = io.MultiReader(input, bytes.NewReader([]byte("\n")))
	}
	decoder := yaml11.NewDecoder(input)
	decoder.SetStrict(strict)
	var raw, rest any
	if err := decoder.Decode(&raw); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// kubectl would silently ignore whatever follows.
	if err := decoder.Decode(&rest); err == nil {
		return nil, errTrailing
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return raw, nil
}

func decodeJSON(text []byte) (decoded, error) {
	var raw any
	repeated, err := kjson.UnmarshalStrict(text, &raw, kjson.DisallowDuplicateFields)
	if err != nil {
		return decoded{}, err
	}
	result := decoded{repeatsKeys: len(repeated) > 0}
	result.value, err = result.convert(raw, 0)
	return result, err
}

// convert gives what a round trip through JSON would give.
func (d *decoded) convert(raw any, depth int) (value any, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	d.weight += valueWeight
	switch v := raw.(type) {
	case map[any]any:
		return d.convertMap(v, depth)
	case map[string]any:
		for key, child := range v {
			if v[key], err = d.convert(child, depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i, child := range v {
			if v[i], err = d.convert(child, depth+1); err != nil {
				return nil, err
			}
		}
	case string:
		d.weight += len(v)
		if d.weight > len(v)+math.MaxInt32/4 {
			return nil, errExpansion
		}
		if !utf8.ValidString(v) {
			return string([]rune(v)), nil
		}
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		return convertFloat(v)
	}
	return raw, nil
}

func (d *decoded) convertMap(raw map[any]any, depth int) (any, error) {
	fields := make(map[string]any, len(raw))
	for rawKey, child := range raw {
		key, valid := keyText(rawKey)
		if !valid {
			return nil, errKey
		}
		d.weight += len(key)
		value, err := d.convert(child, depth+1)
		if err != nil {
			return nil, err
		}
		fields[key] = value
	}
	if len(fields) != len(raw) {
		return nil, errKeyClash
	}
	return fields, nil
}

// convertFloat makes 1.0 an integer, since JSON spells it 1.
func convertFloat(f float64) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, errNotFinite
	}
	if n, err := strconv.ParseInt(strconv.FormatFloat(f, 'f', -1, 64), 10, 64); err == nil {
		return n, nil
	}
	return f, nil
}

var specialFloatKeys = map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}

func keyText(key any) (text string, valid bool) {
	switch k := key.(type) {
	case string:
		if !utf8.ValidString(k) {
			k = string([]rune(k))
		}
		return k, true
	case int, int64, bool:
		return fmt.Sprint(k), true
	case float64:
		text = strconv.FormatFloat(k, 'g', -1, 32)
		return cmp.Or(specialFloatKeys[text], text), true
	}
	return "", false
}

// plainValue returns what an unquoted scalar means in YAML 1.1, before any conversion.
func plainValue(text string) any {
	var values map[string]any
	if yaml11.Unmarshal([]byte("v: "+text), &values) != nil {
		return nil
	}
	return values["v"]
}

// mayBeTyped is false only for an unquoted scalar that is surely a string.
func mayBeTyped(text string) bool {
	switch {
	case text == "":
		return true
	case text[0] >= '0' && text[0] <= '9':
		return strings.Count(text, ".") < 2 && strings.Trim(text, "0123456789abcdefABCDEFxXoO+-._") == ""
	case strings.IndexByte("+-.~", text[0]) >= 0:
		return !strings.HasPrefix(text, "--")
	}
	return len(text) <= len("false") && slices.Contains(typedWords, strings.ToLower(text))
}

var typedWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
