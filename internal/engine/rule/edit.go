package rule

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Edit describes a change: what to say when it is made, where it is harmless, and what is wrong without it.
type Edit struct {
	// Finding says what was done. Its message starts with a verb in the past tense.
	Finding
	Needs Need
	// Flaw is reported in place of the finding where the edit is not made. An edit that only tidies has none.
	Flaw Flaw
}

// Need is what must hold for an edit to be harmless. Naming the rule in enable waives it.
type Need uint8

const (
	// NeedsAuthorsText is for an edit that depends on how the author spelled a value.
	NeedsAuthorsText Need = iota + 1
	// NeedsClientSide and NeedsServerSide are for an edit that would do harm under the other apply strategy.
	NeedsClientSide
	NeedsServerSide
	// NeedsRequest is for an edit that may do harm under either.
	NeedsRequest
)

// Flaw is what goes wrong with an object that does not get an edit.
type Flaw struct {
	Cause  string
	Effect Effect
	// Strategy, if set, is the only one that has the effect.
	Strategy deploy.Strategy
	// Holds, if set, is asked once the objects of all the apps that are judged together are known.
	Holds func(*Pass) bool
}

// Effect is what a [Flaw] leads to.
type Effect uint8

const (
	// Misbehaves means that the object is admitted, and does not do what it says.
	Misbehaves Effect = iota
	// Drifts means that the app stays OutOfSync, unless the diff is worked out by the server.
	Drifts
	// AlwaysDrifts means that it does so even then.
	AlwaysDrifts
	// HasError means that a rule of the phase Judge reports the field, if it has a schema.
	HasError
	// Fails means that the sync fails, and that no other rule says so.
	Fails
)

// Set gives a field a value, and reports whether it did. Missing maps above it are made.
func (p *Pass) Set(at manifest.Field, value any, e Edit) bool {
	kind := finding.Added
	if at.Exists {
		kind = finding.Replaced
	}
	return p.make(change{e, kind, at.Path, at.Value, value}, func() { p.Object.Set(at.Path, value) })
}

// Append adds an item to a list, or starts the list.
func (p *Pass) Append(list manifest.Field, value any, e Edit) bool {
	list = p.Object.At(list.Path)
	if _, isList := list.Value.([]any); !isList {
		return p.Set(list, []any{value}, e)
	}
	return p.make(change{e, finding.Added, list.Path.Index(list.Len()), nil, value}, func() { p.Object.Append(list.Path, value) })
}

// Remove deletes a map entry or a list item. Later items move up, so remove several from the back.
func (p *Pass) Remove(at manifest.Field, e Edit) bool {
	return p.make(change{e, finding.Removed, at.Path, at.Value, nil}, func() { p.Object.Remove(at.Path) })
}

// Rename gives a map entry another key. The record is that of a removal, so the caller then sets the new entry.
func (p *Pass) Rename(at manifest.Field, key string, e Edit) bool {
	return p.make(change{e, finding.Removed, at.Path, at.Value, nil}, func() { p.Object.Rename(at.Path, key) })
}

// DropDuplicateKey keeps only the last entry of a key that the text repeats.
func (p *Pass) DropDuplicateKey(at manifest.Field, e Edit) bool {
	return p.make(change{e, finding.Replaced, at.Path, nil, at.Value}, p.Object.DropDuplicateKeys)
}

// Drop leaves the object out of the output. Later rules do not see it.
func (p *Pass) Drop(e Edit) bool {
	return p.make(change{e, finding.Dropped, nil, nil, nil}, p.Object.Drop)
}

// change is an edit at its place.
type change struct {
	Edit
	kind     finding.Change
	path     manifest.Path
	old, new any
}

// make is the one place that decides whether an edit is made. One that is not waits for [Subject.Conclude].
func (p *Pass) make(c change, apply func()) bool {
	if p.Rule.Phase == Judge {
		panic("a rule that judges may not edit")
	}
	if !p.mayEdit(c.path, c.Finding) {
		return false
	}
	lacks := p.unmetNeed(c.Needs)
	if lacks != 0 || p.Object.Route().IsSentAsIs || p.subject.hasForeignSchema {
		p.subject.unmade = append(p.subject.unmade, unmade{change: c, rule: p.Rule, lacks: lacks})
		return false
	}
	p.record(c)
	apply()
	p.subject.misfits, p.subject.clientSideSize = nil, 0
	return true
}

// unmetNeed returns 0 for a need that is met or waived.
func (p *Pass) unmetNeed(need Need) Need {
	switch {
	case need == 0 || p.Rule.matches(p.Settings.Enable):
	case need == NeedsAuthorsText && p.isAuthored():
	case need == NeedsClientSide && p.StatedStrategy() == deploy.ClientSide:
	case need == NeedsServerSide && p.StatedStrategy() == deploy.ServerSide:
	default:
		return need
	}
	return 0
}
