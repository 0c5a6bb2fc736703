package rule

import (
	"cmp"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/server"
)

// Pass is one rule at work on one object. Every edit goes through it, so that every edit has a record.
type Pass struct {
	*Subject
	Rule *Rule
	// Objects has the kinds that the rule reads, in the phases Relate and Judge.
	Objects inventory.Inventory
}

// Get returns a field of the object; with no keys, its root.
func (p *Pass) Get(keys ...string) manifest.Field { return p.Object.Get(keys...) }

// Report records a finding at a field, which need not exist.
func (p *Pass) Report(at manifest.Field, f Finding) {
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	if f, isSaid := p.forPlaceholders(at.Path, f); isSaid {
		p.record(at.Path, f, manifest.Unchanged, nil, nil)
	}
}

// ReportAll records each violation at one severity, with what comes of it.
func (p *Pass) ReportAll(violations []Violation, severity func(string, ...any) Finding, consequence string) {
	for _, v := range violations {
		p.Report(v.At, severity("%s%s", v.Message, consequence))
	}
}

// Set gives a field a value. Missing maps above it are made.
func (p *Pass) Set(at manifest.Field, value any, f Finding) {
	if !p.mayEdit(at.Path, f) {
		return
	}
	change := manifest.Added
	if at.Exists {
		change = manifest.Replaced
	}
	p.record(at.Path, f, change, at.Value, value)
	p.Object.Set(at.Path, value)
}

// Append adds an item to a list, or starts the list.
func (p *Pass) Append(list manifest.Field, value any, f Finding) {
	if !p.mayEdit(list.Path, f) {
		return
	}
	list = p.Object.At(list.Path)
	if _, isList := list.Value.([]any); !isList {
		p.Set(list, []any{value}, f)
		return
	}
	p.record(list.Path.Index(list.Len()), f, manifest.Added, nil, value)
	p.Object.Append(list.Path, value)
}

// Remove deletes a map entry or a list item. Later items move up, so remove several from the back.
func (p *Pass) Remove(at manifest.Field, f Finding) {
	if p.mayEdit(at.Path, f) {
		p.record(at.Path, f, manifest.Removed, at.Value, nil)
		p.Object.Remove(at.Path)
	}
}

// Rename gives a map entry another key. The record is that of a removal, so the caller then sets the new entry.
func (p *Pass) Rename(at manifest.Field, key string, f Finding) {
	p.record(at.Path, f, manifest.Removed, at.Value, nil)
	p.Object.Rename(at.Path, key)
}

// DropDuplicateKeys keeps only the last entry for each of the keys that the text repeats.
func (p *Pass) DropDuplicateKeys(paths []manifest.Path, f Finding) {
	for _, path := range paths {
		p.record(path, f, manifest.Replaced, nil, p.Object.At(path).Value)
	}
	if len(paths) > 0 {
		p.Object.DropDuplicateKeys()
	}
}

// Drop leaves the object out of the output. Later rules do not see it.
func (p *Pass) Drop(f Finding) {
	if p.mayEdit(nil, f) {
		p.record(nil, f, manifest.Dropped, nil, nil)
		p.Object.Drop()
	}
}

func (p *Pass) record(path manifest.Path, f Finding, change manifest.Change, old, value any) {
	if change != manifest.Unchanged && p.Rule.Phase == Judge {
		panic("a rule that judges may not edit")
	}
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	if f.severity == manifest.Error {
		f = p.weigh(f, path)
	}
	p.Object.Report(path, manifest.Record{
		Rule: p.Rule.ID, Severity: f.severity, Change: change, Old: old, New: value, Message: f.message, WayOut: f.wayOut,
	})
}

// weigh keeps an error from blocking an app that Argo CD might sync.
func (p *Pass) weigh(f Finding, path manifest.Path) Finding {
	switch phases, _ := argosync.Phases(p.Object); {
	case len(phases) == 0:
		f.exception = neverApplied
	case p.IsExcluded():
		f.exception = excluded
	case !f.isOfMerged && p.MayBePartial() && !p.Object.At(path).Exists:
		f.exception = MayBePartial
	case f.exception == ClientSideTakesIt && p.Way() == server.ServerSideApply:
		f.exception = ""
	}
	switch {
	case f.exception == "":
	case p.isPassedOn(f.exception):
		f.severity, f.message = manifest.Warning, f.message+" (passed on, since "+f.exception+")"
	default:
		f.wayOut += " Inside Argo CD this is only a warning, since " + f.exception + "."
	}
	return f
}

// isPassedOn is true outside Argo CD only for a circumstance that the app or the settings state.
func (p *Pass) isPassedOn(circumstance string) bool {
	switch circumstance {
	case ClientSideTakesIt:
		return p.Host.InArgoCD || p.Host.Plan != nil || p.Settings.Apply == config.ClientSide
	case MayBePartial, neverApplied, excluded:
		return p.Host.InArgoCD || p.Host.Plan != nil
	}
	return p.Host.InArgoCD
}
