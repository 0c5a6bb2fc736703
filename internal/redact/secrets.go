package redact

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Secrets gathers the values of a run's Secrets. It is safe for concurrent use, and its zero value has none.
type Secrets struct {
	lock    sync.Mutex
	entries []entry
	// names are those of objects and namespaces, which a report is useless without.
	names []string
}

// entry is one value of a Secret.
type entry struct {
	value      string
	isPassword bool
}

// argoCDFields are the keys of Argo CD's repository and cluster Secrets that Applications refer to.
var argoCDFields = []string{"url", "server", "name", "project", "type", "namespaces"}

// Add notes an object's name and, of a Secret, its values. typed returns a number or boolean as its author spelled it.
func (s *Secrets) Add(o Object, typed func(Path) string) {
	var entries []entry
	if o.IsSecret {
		entries = o.entries(nil, o.Value, typed)
	}
	metadata := mapAt(o.Value, "metadata")
	name, _ := metadata["name"].(string)
	namespace, _ := metadata["namespace"].(string)
	s.add(entries, []string{name, namespace})
}

// AddNames is [Secrets.Add] for an object that is no Secret.
func (s *Secrets) AddNames(name, namespace string) { s.add(nil, []string{name, namespace}) }

// Join adds what other has gathered. It may be nil.
func (s *Secrets) Join(other *Secrets) {
	if other != nil {
		s.add(other.gathered())
	}
}

func (s *Secrets) gathered() (entries []entry, names []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.entries, s.names
}

func (s *Secrets) add(entries []entry, names []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.entries = append(s.entries, entries...)
	s.names = append(s.names, names...)
}

func (o Object) entries(path Path, value any, typed func(Path) string) (found []entry) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range v {
			found = append(found, o.entries(path.with(key), field, typed)...)
		}
	case []any:
		for _, item := range v {
			found = append(found, o.entries(path.with(Item), item, typed)...)
		}
	case string:
		found = o.entriesOf(path, v)
	default:
		found = o.entriesOf(path, fmt.Sprint(v))
		if len(found) > 0 {
			found = append(found, o.entriesOf(path, typed(path))...)
		}
	}
	return found
}

func (o Object) entriesOf(path Path, text string) []entry {
	key := path[len(path)-1]
	isStray := holdsStrayData(o.Value, path)
	isBookkeeping := IsPublic(path) || path[0] == "sops" || slices.Contains(path, "managedFields") || key == LastApplied
	isOfArgoCD := mapAt(o.Value, "metadata", "labels")["argocd.argoproj.io/secret-type"] != nil
	if (isBookkeeping && !isStray) || (isOfArgoCD && slices.Contains(argoCDFields, key)) {
		return nil
	}
	isPassword := isStray || credentialName().MatchString(key)
	// What does not decode to text is a binary key, or a plain value that was meant for stringData.
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil && slices.Contains(path, "data") && isText(plain) {
		text = string(plain)
	}
	return []entry{{text, isPassword}}
}

func isText(data []byte) bool {
	return !bytes.ContainsFunc(data, func(r rune) bool { return r == '\uFFFD' || (r < ' ' && !strings.ContainsRune("\t\r\n", r)) })
}

// reach says where a value is masked. A value that looks like an ordinary word is masked in fewer places,
// or the report would lose every use of that word.
type reach int

const (
	nowhere reach = iota
	// asValue is where it stands by itself: after a colon or an equals sign, or in quotes.
	asValue
	// inText is in the middle of any value or message too.
	inText
	// inNames is in keys and the names of objects too.
	inNames
)

const (
	// wordPattern is a word in any case, camel case included, with a short number after it; or such a number alone.
	wordPattern = `(?:(?:[a-z]+|[A-Z]+|(?:[a-z]{2,})?(?:[A-Z][a-z]{2,})+)\d{0,2}|\d{1,5}[a-zA-Z]{0,2})`
	separators  = `[-._/:@\s]`
)

var (
	// readable is what could be a name, a host, a path or a phrase.
	readable     = lazyRegexp(`^` + separators + `*` + wordPattern + `(?:` + separators + `+` + wordPattern + `)*` + separators + `*$`)
	oneWord      = lazyRegexp(`^[a-zA-Z][a-z]{0,10}$`)
	numberedWord = lazyRegexp(`[a-zA-Z]{3}\d`)
	// trivial is a setting, or stands for a value that comes later.
	trivial = lazyRegexp(`^(?i:true|false|null|yes|no|on|off|\d{0,3}|\$[({]\w+[)}])$`)
	// setting is a key and its value in a file of almost any format.
	setting = lazyRegexp(`([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',;&{\[|>][^\s"',;&]*))`)
	// encodedLine is a line of a PEM block.
	encodedLine = lazyRegexp(`(?m)^\s*[A-Za-z\d+/]{40,}=*\s*$`)
)

func (e entry) reach(isName bool) reach {
	const longestWords = 200
	value := strings.TrimSpace(e.value)
	length := len(value)
	isReadable := length <= longestWords && readable().MatchString(value)
	switch {
	case length <= longestWords && trivial().MatchString(value), isName && !e.isPassword:
		return nowhere
	case isName:
		return asValue
	case !isReadable && length >= 6:
		return inNames
	case length >= 20, length >= 8 && numberedWord().MatchString(value), e.isPassword && length >= 6 && !oneWord().MatchString(value):
		return inText
	case length >= 8, e.isPassword:
		return asValue
	}
	return nowhere
}

// parts returns the secrets within a value that is a URL or a file, since each may be copied alone.
func (e entry) parts() (found []entry) {
	for _, at := range credentials(e.value) {
		credential := e.value[at.start:at.end]
		if _, password, _ := strings.Cut(credential, ":"); password != "" {
			credential = password
		}
		found = append(found, entry{credential, true})
		if plain, err := url.PathUnescape(credential); err == nil {
			found = append(found, entry{plain, true})
		}
	}
	if strings.Contains(e.value, "PRIVATE KEY-----") {
		for _, line := range encodedLine().FindAllString(e.value, -1) {
			found = append(found, entry{line, true})
		}
		return found
	}
	for line := range strings.Lines(e.value) {
		if !strings.ContainsAny(line, ":=") {
			continue
		}
		for _, match := range setting().FindAllStringSubmatch(line, -1) {
			if key := match[1]; passwordName().MatchString(key) || strings.HasSuffix(strings.ToLower(key), "secret") {
				found = append(found, entry{match[2] + match[3] + match[4], true})
			}
		}
	}
	return found
}

// Masker returns a masker of the values that are gathered so far.
func (s *Secrets) Masker() *Masker {
	entries, names := s.gathered()
	return &Masker{index: sync.OnceValue(func() *index { return newIndex(spellings(entries, names)) })}
}

// spellings returns each form in which a value may appear, with how far it is masked.
func spellings(entries []entry, names []string) map[string]reach {
	if len(entries) == 0 {
		return nil
	}
	isName := map[string]bool{}
	for _, name := range names {
		isName[name] = true
	}
	found := map[string]reach{}
	add := func(text string, r reach) {
		flat := flatText(text)
		found[flat] = max(found[flat], r)
	}
	seen := map[entry]bool{}
	for _, secret := range entries {
		if seen[secret] {
			continue
		}
		seen[secret] = true
		for _, e := range append(secret.parts(), secret) {
			r := e.reach(isName[e.value])
			if r == nowhere {
				continue
			}
			add(e.value, r)
			add(url.QueryEscape(e.value), r)
			encoded := entry{base64.StdEncoding.EncodeToString([]byte(e.value)), true}
			add(encoded.value, encoded.reach(false))
		}
	}
	return found
}
