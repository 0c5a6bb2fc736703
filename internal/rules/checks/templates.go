package checks

import (
	"errors"
	"slices"
	"strings"
	"text/template/parse"
)

// Template is what a Go template needs in order to run.
type Template struct {
	// Fields are the top-level fields that every run reads. Functions are all that it may call, except the built-in ones.
	Fields, Functions []string
}

var builtinFunctions = strings.Fields("and call html index slice js len not or print printf println urlquery eq ge gt le lt ne")

// ParseTemplate reads a template without running it. Its error may quote the text.
func ParseTemplate(text string) (Template, error) {
	tree := parse.New("t")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err != nil {
		_, reason, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: t:"), ": ")
		return Template{}, errors.New(strings.Replace(reason, " started at t:", " started at line ", 1))
	}
	var t Template
	t.visit(tree.Root, true)
	return t, nil
}

// visit collects what a node needs. isAlwaysRun says that every run evaluates the node, with dot still the top-level data.
func (t *Template) visit(node parse.Node, isAlwaysRun bool) {
	branch := func(b *parse.BranchNode) {
		t.visit(b.Pipe, isAlwaysRun)
		t.visit(b.List, false)
		if b.ElseList != nil {
			t.visit(b.ElseList, false)
		}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			t.visit(child, isAlwaysRun)
		}
	case *parse.ActionNode:
		t.visit(n.Pipe, isAlwaysRun)
	case *parse.IfNode:
		branch(&n.BranchNode)
	case *parse.RangeNode:
		branch(&n.BranchNode)
	case *parse.WithNode:
		branch(&n.BranchNode)
	case *parse.ChainNode:
		t.visit(n.Node, isAlwaysRun)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			function, _ := command.Args[0].(*parse.IdentifierNode)
			mayStopEarly := function != nil && (function.Ident == "and" || function.Ident == "or")
			for i, argument := range command.Args {
				t.visit(argument, isAlwaysRun && (i < 2 || !mayStopEarly))
			}
		}
	case *parse.FieldNode:
		if isAlwaysRun {
			t.Fields = append(t.Fields, n.Ident[0])
		}
	case *parse.IdentifierNode:
		if !slices.Contains(builtinFunctions, n.Ident) {
			t.Functions = append(t.Functions, n.Ident)
		}
	}
}
