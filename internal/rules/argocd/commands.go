package argocd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// word is part of a command, with the argument that it was read from.
type word struct {
	text string
	at   manifest.Field
}

// shellToken is a comment, a word with its quoted parts, or a character that ends a command.
var shellToken = regexp.MustCompile(`#.*|(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s;&|()\x60"'\\])+|[;&|()\x60\n]`)

// commandsOf returns what a container runs: its own command line, and each command of an argument that is a script.
func commandsOf(container manifest.Field, expand func(string) string) [][]word {
	commands := [][]word{nil}
	for _, argument := range container.Select("command[]", "args[]") {
		if text := expand(argument.Text()); !strings.ContainsAny(text, " \n") {
			commands[0] = append(commands[0], word{text, argument})
		} else if !slices.ContainsFunc(commands[0], handlesText) {
			commands = append(commands, commandsOfScript(text, argument)...)
		}
	}
	return commands
}

func commandsOfScript(script string, at manifest.Field) (commands [][]word) {
	var command []word
	for _, token := range shellToken.FindAllString(strings.ReplaceAll(script, "\\\n", " ")+"\n", -1) {
		switch {
		case token[0] == '#':
		case !strings.ContainsAny(token[:1], ";&|()`\n"):
			command = append(command, word{unquote.Replace(token), at})
		case len(command) == 1 && command[0].text == "true" && len(commands) > 0:
			// After "|| true" a failure stops nothing.
			commands, command = commands[:len(commands)-1], nil
		case len(command) > 0:
			commands, command = append(commands, command), nil
		}
	}
	return commands
}

var unquote = strings.NewReplacer(`"`, "", "'", "")

func handlesText(w word) bool {
	return slices.Contains([]string{"echo", "printf", "sed", "grep", "export"}, path.Base(w.text))
}

// addressesIn returns the words that a well-known client in a command may connect to.
func addressesIn(command []word) (found []word) {
	var isAddress func(previous, text string) bool
	previous := ""
	for _, w := range command {
		if flag, value, _ := strings.Cut(w.text, "="); flag == "--host" && value != "" {
			previous, w.text = flag, value
		}
		switch {
		case isAddress == nil && handlesText(w):
			return nil
		case isAddress == nil:
			isAddress = addressTestOf(path.Base(w.text))
		case isAddress(previous, w.text):
			found = append(found, w)
		}
		previous = w.text
	}
	return found
}

// addressTestOf returns how a client is told where to connect, or nil for another program.
func addressTestOf(program string) func(previous, text string) bool {
	switch strings.TrimSuffix(program, ".sh") {
	case "nc", "ncat", "nslookup", "getent", "wait-for", "wait-for-it":
		return func(_, _ string) bool { return true }
	case "curl", "wget", "dockerize", "wait4x":
		return func(_, text string) bool { return strings.Contains(text, "://") || hostAndPort.MatchString(text) }
	case "pg_isready", "psql", "mysql", "mysqladmin", "mariadb", "mariadb-admin", "redis-cli", "valkey-cli", "mongo", "mongosh":
		return func(previous, text string) bool {
			return previous == "-h" || previous == "--host" || strings.Contains(text, "://")
		}
	}
	return nil
}

var hostAndPort = regexp.MustCompile(`^[\w.-]+:\d+(/|$)`)
