package recipe

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/preadmit/preadmit/internal/input/render/argosource"
)

// pipeline is commands with their arguments, each of which reads the output of the one before.
type pipeline [][]string

// inlineMark opens the argument that stands for <(echo TEXT). The rest of it is the text.
const inlineMark = "\x00inline:"

// maxScript is far above any script that could be understood.
const maxScript = 8 << 10

// script reads a shell script that is no more than pipelines, one after the other.
type script struct {
	variables argosource.Variables
	pipelines []pipeline
	// isOpaque says that it does something else.
	isOpaque bool
}

// pipelinesOf returns what a command runs, with the variables filled in.
func pipelinesOf(command []string, variables argosource.Variables) (all []pipeline, isUnderstood bool) {
	if len(command) == 0 {
		return nil, true
	}
	if len(command) < 3 || !slices.Contains([]string{"sh", "bash"}, path.Base(command[0])) {
		return []pipeline{{command}}, true
	}
	text := command[len(command)-1]
	if len(text) > maxScript || !strings.HasSuffix(command[len(command)-2], "c") {
		return nil, false
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, false
	}
	s := &script{variables: variables}
	for _, statement := range parsed.Stmts {
		s.add(statement)
	}
	return s.pipelines, !s.isOpaque
}

func (s *script) add(statement *syntax.Stmt) {
	if both, isBinary := statement.Cmd.(*syntax.BinaryCmd); isBinary && both.Op == syntax.AndStmt {
		s.add(both.X)
		s.add(both.Y)
		return
	}
	s.pipelines = append(s.pipelines, s.pipelineOf(statement))
}

func (s *script) pipelineOf(statement *syntax.Stmt) pipeline {
	isSilenced := func(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == "2" && r.Word.Lit() == "/dev/null" }
	redirects := slices.DeleteFunc(slices.Clone(statement.Redirs), isSilenced)
	s.isOpaque = s.isOpaque || len(redirects) > 0 || statement.Background || statement.Negated
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe {
			return slices.Concat(s.pipelineOf(command.X), s.pipelineOf(command.Y))
		}
	case *syntax.CallExpr:
		if words := s.wordsOf(command); len(command.Assigns) == 0 && len(words) > 0 {
			return pipeline{words}
		}
	}
	s.isOpaque = true
	return nil
}

func (s *script) wordsOf(call *syntax.CallExpr) []string {
	// Braces and replacements can make a short script expand without bound.
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			s.isOpaque = s.isOpaque || strings.Contains(node.Value, "{")
		case *syntax.ParamExp:
			s.isOpaque = s.isOpaque || node.Repl != nil
		}
		return !s.isOpaque
	})
	if s.isOpaque {
		return nil
	}
	var inline []string
	words, err := expand.Fields(&expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return s.variables[name] }),
		ProcSubst: func(inner *syntax.ProcSubst) (string, error) {
			inline = append(inline, s.echoOf(inner))
			return "/dev/fd/63", nil
		},
	}, call.Args...)
	s.isOpaque = s.isOpaque || err != nil
	for i, word := range words {
		if word == "/dev/fd/63" && len(inline) > 0 {
			words[i], inline = inlineMark+inline[0], inline[1:]
		}
	}
	return words
}

// echoOf returns the TEXT of <(echo TEXT).
func (s *script) echoOf(inner *syntax.ProcSubst) string {
	if len(inner.Stmts) == 1 {
		if commands := s.pipelineOf(inner.Stmts[0]); len(commands) == 1 && commands[0][0] == "echo" {
			return strings.Join(commands[0][1:], " ")
		}
	}
	s.isOpaque = true
	return ""
}
