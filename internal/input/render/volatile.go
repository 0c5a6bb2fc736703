package render

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// volatility is why two renders of a chart may differ.
type volatility uint8

const (
	drawsRandom volatility = 1 << iota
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
			return drawsRandom
		}
	case "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone":
		// They take the present for anything but a time or an integer, which a chart's values never are.
		if !has("toDate", "mustToDate", "int", "int64") {
			return readsClock
		}
	case "now", "ago":
		return readsClock
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle", "bcrypt", "htpasswd", "encryptAES",
		"genPrivateKey", "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		return drawsRandom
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
	// callsAny says that it works out the name of what it includes.
	callsAny bool
}

// templateUses reads only the actions of a file. A definition is taken to reach to the next one.
func templateUses(file string, text []byte) []templateUse {
	_, name, isTemplate := strings.Cut("/"+file, "/templates/")
	uses := []templateUse{{name: name, isFile: isTemplate}}
	isLibrary := strings.HasPrefix(path.Base(file), "_")
	for rest, found := text, true; found; {
		var action []byte
		_, rest, _ = bytes.Cut(rest, []byte("{{"))
		closing := "}}"
		isComment := bytes.HasPrefix(bytes.TrimLeft(rest, "- "), []byte("/*"))
		if isComment {
			closing = "*/"
		}
		if action, rest, found = bytes.Cut(rest, []byte(closing)); !found || isComment {
			continue
		}
		words := actionWords(string(action))
		if len(words) > 1 && (words[0] == "define" || words[0] == "block") {
			uses = append(uses, templateUse{name: strings.Trim(words[1], `"`)})
		}
		// In a file that is rendered, what follows a definition may be the file's own text.
		if uses[len(uses)-1].note(words); len(uses) > 1 && !isLibrary {
			uses[0].note(words)
		}
	}
	return slices.DeleteFunc(uses, func(u templateUse) bool { return u.volatility == 0 && len(u.calls) == 0 && !u.callsAny })
}

// actionWords splits an action into names and string literals, the latter with their quotes.
func actionWords(action string) []string {
	var words []string
	for i, piece := range strings.Split(action, `"`) {
		if i%2 == 1 {
			words = append(words, `"`+piece+`"`)
			continue
		}
		words = slices.AppendSeq(words, strings.FieldsFuncSeq(piece, func(r rune) bool { return r <= ' ' || r == '(' || r == ')' || r == '|' || r == '-' || r == '=' }))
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

// volatilityOfRender follows the templates that gave output, and the values, to the functions that they can reach.
func volatilityOfRender(parts []*scannedChart, values []templateUse, output []byte) volatility {
	byName := map[string][]templateUse{"": values}
	var ofDefinitions volatility
	for _, part := range parts {
		for _, use := range part.templates {
			if byName[use.name] = append(byName[use.name], use); !use.isFile {
				ofDefinitions |= use.volatility
			}
		}
	}
	pending := []string{""}
	for line := range bytes.Lines(output) {
		if source, isSource := bytes.CutPrefix(line, []byte("# Source: ")); isSource {
			_, name, _ := strings.Cut(strings.TrimSpace(string(source)), "/templates/")
			pending = append(pending, name)
		}
	}
	var found volatility
	for ; len(pending) > 0; pending = pending[1:] {
		for _, use := range byName[pending[0]] {
			if found, pending = found|use.volatility, append(pending, use.calls...); use.callsAny {
				found |= ofDefinitions
			}
		}
		delete(byName, pending[0])
	}
	return found
}
