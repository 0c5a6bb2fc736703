package usage

import (
	"slices"
	"strings"
	"text/template/parse"
)

// maxSteps bounds the work on one chart. The largest public charts take a tenth of it.
const maxSteps = 5_000_000

// walk goes through every branch of a chart's templates, and marks the places that they reach.
type walk struct {
	templates map[string][]*parse.Tree
	visited   map[visit]bool
	// running has the templates that are being included.
	running []*parse.Tree
	budget  int
}

type visit struct {
	tree     *parse.Tree
	scope    *scope
	argument string
}

// frame is one run of a template.
type frame struct {
	*walk
	scope     *scope
	variables []variable
}

type variable struct {
	name  string
	value value
}

func (w *walk) run(tree *parse.Tree, s *scope, argument value) {
	var described strings.Builder
	argument.describe(&described)
	w.budget -= described.Len() / 16
	this := visit{tree, s, described.String()}
	switch {
	case w.visited[this] || w.budget <= 0:
		return
	// A template that includes itself can go to any depth of its argument.
	case slices.Contains(w.running, tree):
		argument.use()
		return
	}
	w.visited[this] = true
	w.running = append(w.running, tree)
	f := &frame{walk: w, scope: s, variables: []variable{{"$", argument}}}
	f.list(tree.Root, argument)
	w.running = w.running[:len(w.running)-1]
}

func (f *frame) list(list *parse.ListNode, dot value) {
	if list == nil {
		return
	}
	declared := len(f.variables)
	for _, node := range list.Nodes {
		f.statement(node, dot)
	}
	f.variables = f.variables[:declared]
}

func (f *frame) statement(node parse.Node, dot value) {
	switch node := node.(type) {
	case *parse.ActionNode:
		result := f.pipeline(node.Pipe, dot)
		if len(node.Pipe.Decl) == 0 {
			result.use()
		}
	case *parse.TemplateNode:
		f.include(value{{text: node.Name, kind: exactText}}, f.pipeline(node.Pipe, dot))
	case *parse.IfNode:
		f.branch(&node.BranchNode, dot)
	case *parse.WithNode:
		f.branch(&node.BranchNode, dot)
	case *parse.RangeNode:
		f.branch(&node.BranchNode, dot)
	}
}

func (f *frame) branch(node *parse.BranchNode, dot value) {
	declared := len(f.variables)
	inner := f.commands(node.Pipe, dot)
	if node.Type() == parse.NodeRange {
		inner = inner.get(anyKey, f.scope)
	}
	f.declare(node.Pipe, inner)
	if node.Type() == parse.NodeIf {
		inner = dot
	}
	f.list(node.List, inner)
	f.list(node.ElseList, dot)
	f.variables = f.variables[:declared]
}

func (f *frame) pipeline(pipe *parse.PipeNode, dot value) value {
	if pipe == nil {
		return nil
	}
	result := f.commands(pipe, dot)
	f.declare(pipe, result)
	return result
}

// declare gives the last variable the result. One before it is the key of a loop.
// An assignment adds to what the variable may be, since it may stand in a branch.
func (f *frame) declare(pipe *parse.PipeNode, result value) {
	for i, declared := range pipe.Decl {
		own := variable{declared.Ident[0], unknown}
		if i == len(pipe.Decl)-1 {
			own.value = result
		}
		if known := f.find(own.name); pipe.IsAssign && known != nil {
			known.value = union(known.value, own.value)
		} else {
			f.variables = append(f.variables, own)
		}
	}
}

func (f *frame) find(name string) *variable {
	for i, v := range slices.Backward(f.variables) {
		if v.name == name {
			return &f.variables[i]
		}
	}
	return nil
}

func (f *frame) commands(pipe *parse.PipeNode, dot value) (result value) {
	for i, command := range pipe.Cmds {
		var arguments []value
		for _, argument := range command.Args[1:] {
			arguments = append(arguments, f.operand(argument, dot))
		}
		if i > 0 {
			arguments = append(arguments, result)
		}
		if function, isFunction := command.Args[0].(*parse.IdentifierNode); isFunction {
			result = f.call(function.Ident, arguments)
			continue
		}
		// With arguments this is a method, such as .Files.Get.
		union(arguments...).use()
		result = f.operand(command.Args[0], dot)
	}
	return result
}

func (f *frame) operand(node parse.Node, dot value) value {
	f.budget -= 1 + len(dot)
	if f.budget <= 0 {
		return nil
	}
	switch node := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return f.fields(dot, node.Ident)
	case *parse.VariableNode:
		if v := f.find(node.Ident[0]); v != nil {
			return f.fields(v.value, node.Ident[1:])
		}
	case *parse.ChainNode:
		return f.fields(f.operand(node.Node, dot), node.Field)
	case *parse.PipeNode:
		return f.pipeline(node, dot)
	case *parse.StringNode:
		return value{{text: node.Text, kind: exactText}}
	case *parse.NumberNode:
		return value{{text: node.Text, kind: exactText}}
	}
	return unknown
}

func (f *frame) fields(v value, names []string) value {
	for _, name := range names {
		// The values have this method, which gives the same map.
		if name != "AsMap" {
			v = v.get(name, f.scope)
		}
	}
	return v
}
