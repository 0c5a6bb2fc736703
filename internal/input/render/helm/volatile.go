package helm

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// volatility is why two renders of a chart may differ.
type volatility uint8

const (
	usesRandom volatility = 1 << iota
	readsClock
)

// volatilityOf knows the functions of https://masterminds.github.io/sprig whose result is not fixed by their arguments.
// For some that depends on the other words of the action.
func volatilityOf(function string, action []string) volatility {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(action, word) })
	}
	switch function {
	case "keys", "values":
		// Their order is random, which does not show once they are sorted, counted, tested or put into an error.
		if !has("sortAlpha", "len", "has", "mustHas", "empty", "if", "fail") {
			return usesRandom
		}
	case "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone":
		// These use the current time unless they are given a time or an integer, and a chart's values are neither.
		if !has("toDate", "mustToDate", "int", "int64") {
			return readsClock
		}
	case "now", "ago":
		return readsClock
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle", "bcrypt",
		"htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		return usesRandom
	}
	return 0
}

// templateUse is what one file or definition does.
type templateUse struct {
	// name is a definition's, or a file's below its templates folder. It is "" for values and other files, which tpl may run.
	name       string
	isFile     bool
	volatility volatility
	calls      []string
	// callsAny says that it includes a template whose name is computed.
	callsAny bool
}

// templateUses reads only the actions of a file. A definition is taken to reach to the next one.
func templateUses(file string, text []byte) []templateUse {
	_, name, isTemplate := strings.Cut("/"+file, "/templates/")
	uses := []templateUse{{name: name, isFile: isTemplate}}
	isLibrary := strings.HasPrefix(path.Base(file), "_")
	for _, action := range actionsOf(text) {
		words := actionWords(action)
		if len(words) > 1 && (words[0] == "define" || words[0] == "block") {
			uses = append(uses, templateUse{name: strings.Trim(words[1], `"`)})
		}
		uses[len(uses)-1].note(words)
		// In a file that is rendered, what follows a definition may be the file's own text.
		if len(uses) > 1 && !isLibrary {
			uses[0].note(words)
		}
	}
	return slices.DeleteFunc(uses, func(u templateUse) bool { return u.volatility == 0 && len(u.calls) == 0 && !u.callsAny })
}

// actionsOf returns what stands between each "{{" and "}}", except comments.
func actionsOf(text []byte) (actions []string) {
	for {
		_, text, _ = bytes.Cut(text, []byte("{{"))
		if bytes.HasPrefix(bytes.TrimLeft(text, "- "), []byte("/*")) {
			_, text, _ = bytes.Cut(text, []byte("*/"))
			continue
		}
		action, rest, found := bytes.Cut(text, []byte("}}"))
		if !found {
			return actions
		}
		actions = append(actions, string(action))
		text = rest
	}
}

// actionWords splits an action into names and string literals, the latter with their quotes.
func actionWords(action string) []string {
	isSeparator := func(r rune) bool { return r <= ' ' || r == '(' || r == ')' || r == '|' || r == '-' || r == '=' }
	var words []string
	for i, piece := range strings.Split(action, `"`) {
		if i%2 == 1 {
			words = append(words, `"`+piece+`"`)
			continue
		}
		words = slices.AppendSeq(words, strings.FieldsFuncSeq(piece, isSeparator))
	}
	return words
}

func (u *templateUse) note(words []string) {
	for i, word := range words {
		u.volatility |= volatilityOf(word, words)
		if (word != "include" && word != "template") || i+1 == len(words) {
			continue
		}
		// The usual checksum of another file is include (print $.Template.BasePath "/file.yaml").
		literal := slices.IndexFunc(words[i+1:], func(word string) bool { return word[0] == '"' })
		switch {
		case literal == 0, literal > 0 && strings.HasSuffix(words[i+literal], ".BasePath"):
			u.calls = append(u.calls, strings.Trim(words[i+1+literal], `"/`))
		default:
			u.callsAny = true
		}
	}
}

// volatilityOfRender starts at the values and at the templates that gave output, and follows them to the functions that they can reach.
func volatilityOfRender(parts []*scannedChart, values [][]byte, output []byte) volatility {
	unvisited := map[string][]templateUse{}
	var ofDefinitions volatility
	for _, part := range parts {
		for _, use := range part.templates {
			unvisited[use.name] = append(unvisited[use.name], use)
			if !use.isFile {
				ofDefinitions |= use.volatility
			}
		}
	}
	for _, text := range values {
		unvisited[""] = append(unvisited[""], templateUses("", text)...)
	}
	var found volatility
	for queue := append(renderedTemplates(output), ""); len(queue) > 0; queue = queue[1:] {
		for _, use := range unvisited[queue[0]] {
			found |= use.volatility
			if use.callsAny {
				found |= ofDefinitions
			}
			queue = append(queue, use.calls...)
		}
		delete(unvisited, queue[0])
	}
	return found
}

// renderedTemplates returns the names in Helm's "# Source:" comments.
func renderedTemplates(output []byte) (names []string) {
	for line := range bytes.Lines(output) {
		if source, isSource := bytes.CutPrefix(line, []byte("# Source: ")); isSource {
			_, name, _ := strings.Cut(strings.TrimSpace(string(source)), "/templates/")
			names = append(names, name)
		}
	}
	return names
}
