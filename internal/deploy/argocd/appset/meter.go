package appset

import (
	"fmt"
	"slices"
	"text/template"
	"text/template/parse"
)

// text/template cannot be interrupted, and has no limits. So calls of these functions, which spend the budget,
// are inserted into each parsed template. With 9 for the cost of a body, {{range .list}}{{.}}{{end}} runs as:
//
//	{{_enter 9}}{{range .list | _value}}{{_loop 9}}{{. | _value}}{{end}}{{_leave 0}}
//
// A template that names one of them itself is refused, as for any unknown function.
const (
	meterValue = "_value"
	meterLoop  = "_loop"
	meterEnter = "_enter"
	meterLeave = "_leave"

	rootTemplate = "_root"
)

// plainBuiltins are those of text/template's own functions that allocate nothing.
var plainBuiltins = []string{"and", "or", "not", "call", "index", "slice", "len", "eq", "ne", "lt", "le", "gt", "ge"}

// meter rewrites the trees of one template.
type meter struct {
	budget *budget
	// used holds the functions that the template calls; adding all of sprig to each would be slow.
	used template.FuncMap
	// nodes counts what has been visited, which tells the cost of a loop's body.
	nodes int
	err   error
}

// parseMetered parses a Go template, and rewrites it to charge the budget.
func parseMetered(text string, budget *budget) (*template.Template, error) {
	if err := budget.spendOn(text); err != nil {
		return nil, err
	}
	trees := map[string]*parse.Tree{}
	parser := parse.New(rootTemplate)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return nil, err
	}
	m := &meter{budget: budget, used: meterFunctions(budget)}
	root := template.New(rootTemplate)
	for name, tree := range trees {
		cost := m.cost(tree.Root, 0)
		tree.Root.Nodes = slices.Concat([]parse.Node{action(meterEnter, cost)}, tree.Root.Nodes, []parse.Node{action(meterLeave, 0)})
		if _, err := root.AddParseTree(name, tree); err != nil {
			return nil, err
		}
	}
	if m.err != nil {
		return nil, m.err
	}
	return root.Funcs(m.used), budget.spend(m.nodes * nodeCost * 8)
}

func meterFunctions(budget *budget) template.FuncMap {
	return template.FuncMap{
		meterValue: func(value any) (any, error) { return value, budget.spendOn(value) },
		meterLoop:  func(cost int) (string, error) { return "", budget.spend(cost) },
		meterEnter: func(cost int) (string, error) {
			budget.calls++
			if budget.calls > maxDepth {
				return "", fmt.Errorf("templates call each other more than %d deep: %w", maxDepth, ErrLimit)
			}
			return "", budget.spend(cost)
		},
		meterLeave: func(int) string {
			budget.calls--
			return ""
		},
	}
}

// cost meters a list and returns the cost of running it once.
func (m *meter) cost(list *parse.ListNode, depth int) int {
	before := m.nodes
	m.visit(list, depth)
	return callCost + (m.nodes-before)*nodeCost
}

func (m *meter) visit(node parse.Node, depth int) {
	m.nodes++
	if depth > maxDepth {
		m.err = fmt.Errorf("the template is nested too deeply: %w", ErrLimit)
		return
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			m.visit(child, depth)
		}
	case *parse.ActionNode:
		m.visit(node.Pipe, depth)
		// A value is formatted completely before any of it is written, so a limit on the output would come too late.
		if len(node.Pipe.Decl) == 0 {
			node.Pipe.Cmds = append(node.Pipe.Cmds, command(meterValue))
		}
	case *parse.IfNode:
		m.branch(&node.BranchNode, depth)
	case *parse.WithNode:
		m.branch(&node.BranchNode, depth)
	case *parse.RangeNode:
		cost := m.branch(&node.BranchNode, depth)
		node.List.Nodes = slices.Insert(node.List.Nodes, 0, action(meterLoop, cost))
		// Ranging over a map sorts it, even if the loop breaks at once.
		node.Pipe.Cmds = append(node.Pipe.Cmds, command(meterValue))
	case *parse.TemplateNode:
		if node.Pipe != nil {
			m.visit(node.Pipe, depth)
		}
	case *parse.ChainNode:
		m.visit(node.Node, depth)
	case *parse.PipeNode:
		m.pipe(node, depth+1)
	case *parse.IdentifierNode:
		m.use(node.Ident)
	}
}

// branch meters an if, with or range, and returns the cost of its body.
func (m *meter) branch(node *parse.BranchNode, depth int) int {
	m.visit(node.Pipe, depth)
	if node.ElseList != nil {
		m.visit(node.ElseList, depth+1)
	}
	return m.cost(node.List, depth+1)
}

func (m *meter) pipe(pipe *parse.PipeNode, depth int) {
	var commands []*parse.CommandNode
	for i, call := range pipe.Cmds {
		for _, arg := range call.Args {
			m.visit(arg, depth)
		}
		function, isFunction := call.Args[0].(*parse.IdentifierNode)
		// eq and ne print their operands in an error, and those may be huge.
		if isFunction && (function.Ident == "eq" || function.Ident == "ne") {
			meterOperands(call)
			if i > 0 {
				commands = append(commands, command(meterValue))
			}
		}
		commands = append(commands, call)
		// A method with arguments, such as a time's Format, can grow a string too.
		if !isFunction && (i > 0 || len(call.Args) > 1) {
			commands = append(commands, command(meterValue))
		}
	}
	pipe.Cmds = commands
}

func meterOperands(call *parse.CommandNode) {
	for i, operand := range call.Args[1:] {
		switch operand.(type) {
		case *parse.DotNode, *parse.FieldNode, *parse.VariableNode, *parse.ChainNode, *parse.PipeNode:
			call.Args[i+1] = pipeline(&parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{operand}}, command(meterValue))
		}
	}
}

// use gives the template a function that it calls.
func (m *meter) use(name string) {
	if function, exists := functions()[name]; exists {
		m.used[name] = metered(name, function, m.budget)
	} else if !slices.Contains(plainBuiltins, name) && m.err == nil {
		m.err = fmt.Errorf("function %q not defined", name)
	}
}

func command(function string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{parse.NewIdentifier(function)}, args...)}
}

func pipeline(commands ...*parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Cmds: commands}
}

func action(function string, cost int) parse.Node {
	number := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(cost)}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipeline(command(function, number))}
}
