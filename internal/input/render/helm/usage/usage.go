// Package usage finds the values that a chart's templates can read, and the given keys that are not among them.
//
// It reads the templates and does not run them, so a key that is used only behind a switch counts as read. It follows each value
// through variables, dictionaries and includes (walk.go), and wherever it loses track, all below that value counts as read.
package usage

import (
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"
)

// Chart is as much of a chart as tells what it reads.
type Chart struct {
	Name string
	// Templates and Files are texts by their paths.
	Templates, Files map[string]string
	Values           map[string]any
	// Subcharts are by the key of their values, which is an alias or a name.
	Subcharts map[string]*Chart
	// Conditions and Tags are those of its dependencies, which Helm itself reads.
	Conditions, Tags []string
}

// anyKey stands for a key that is computed, or for each key of a map that is looped over.
const anyKey = "\x00"

const globalKey = "global"

// place is a key of the values that some template reaches.
type place struct {
	children map[string]*place
	// isWhole says that the value is printed or handed to a function, with all that is below it.
	isWhole bool
	// isChart marks the values of the chart or a subchart.
	isChart bool
}

func (p *place) child(key string) *place {
	if p.children[key] == nil {
		if p.children == nil {
			p.children = map[string]*place{}
		}
		p.children[key] = &place{}
	}
	return p.children[key]
}

// at follows a path with dots.
func (p *place) at(dotted string) *place {
	for key := range strings.SplitSeq(strings.TrimSpace(dotted), ".") {
		p = p.child(key)
	}
	return p
}

// coversAll is also true of a value that is only tested: any key in it makes it true.
func (p *place) coversAll() bool { return p.isWhole || len(p.children) == 0 }

// Reads is what a chart can read of its values.
type Reads struct {
	top      *place
	defaults map[string]any
}

// scope is a chart or a subchart, as its templates see it.
type scope struct {
	chart     *Chart
	values    *place
	subcharts map[string]*scope
}

// Of returns what a chart can read, with every subchart turned on. The given values count since tpl may run their texts.
// isKnown is false for a chart that does not parse, or is too involved to follow.
func Of(c *Chart, given map[string]any) (reads Reads, isKnown bool) {
	w := &walk{templates: map[string][]*parse.Tree{}, visited: map[visit]bool{}, budget: maxSteps}
	top := &place{}
	scopes := scopesOf(c, top, top.child(globalKey))
	files := make([][]*parse.Tree, len(scopes))
	texts := templateTexts(given)
	for i, s := range scopes {
		if files[i], isKnown = w.define(s.chart); !isKnown {
			return reads, false
		}
		texts = append(texts, textsForTpl(s.chart)...)
		s.noteDependencies(top)
	}
	slices.Sort(texts)
	var runByTpl []*parse.Tree
	for _, text := range slices.Compact(texts) {
		// Most of what does not parse is for another program, such as Prometheus.
		if tree, err := w.parse("", text); err == nil {
			runByTpl = append(runByTpl, tree)
		}
	}
	for i, s := range scopes {
		for _, tree := range slices.Concat(files[i], runByTpl) {
			w.run(tree, s, value{{context: s}})
		}
	}
	return Reads{top, c.Values}, w.budget > 0
}

// scopesOf returns a chart's scope, and then those of its subcharts. They all share the global values.
func scopesOf(c *Chart, values, global *place) []*scope {
	values.isChart = true
	values.child(globalKey)
	values.children[globalKey] = global
	own := &scope{chart: c, values: values, subcharts: map[string]*scope{}}
	all := []*scope{own}
	for _, name := range slices.Sorted(maps.Keys(c.Subcharts)) {
		below := scopesOf(c.Subcharts[name], values.child(name), global)
		own.subcharts[name] = below[0]
		all = append(all, below...)
	}
	return all
}

func (s *scope) noteDependencies(top *place) {
	for _, condition := range s.chart.Conditions {
		s.values.at(condition)
	}
	for _, tag := range s.chart.Tags {
		top.child("tags").child(tag)
	}
}

// define adds a chart's templates, and returns the files that Helm renders.
func (w *walk) define(c *Chart) (rendered []*parse.Tree, parses bool) {
	for _, name := range slices.Sorted(maps.Keys(c.Templates)) {
		tree, err := w.parse(path.Join(c.Name, name), c.Templates[name])
		if err != nil {
			return nil, false
		}
		if !strings.HasPrefix(path.Base(name), "_") {
			rendered = append(rendered, tree)
		}
	}
	return rendered, true
}

// parse keeps every definition of a name. Which one wins depends on the subcharts that are on.
func (w *walk) parse(name, text string) (*parse.Tree, error) {
	tree := parse.New(name)
	tree.Mode = parse.SkipFuncCheck
	defined := map[string]*parse.Tree{}
	if _, err := tree.Parse(text, "", "", defined); err != nil {
		return nil, err
	}
	for name, definition := range defined {
		isCopy := func(other *parse.Tree) bool { return other.Root.String() == definition.Root.String() }
		if name != "" && !slices.ContainsFunc(w.templates[name], isCopy) {
			w.templates[name] = append(w.templates[name], definition)
		}
	}
	return tree, nil
}

// textsForTpl returns those of a chart's own values and files that may be templates.
func textsForTpl(c *Chart) []string {
	texts := templateTexts(c.Values)
	for name, text := range c.Files {
		if !strings.EqualFold(path.Ext(name), ".md") {
			texts = append(texts, templateTexts(text)...)
		}
	}
	return texts
}

func templateTexts(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "{{") {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			texts = append(texts, templateTexts(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = slices.Concat(texts, templateTexts(key), templateTexts(value[key]))
		}
	}
	return texts
}
