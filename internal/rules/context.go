package rules

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/server"
)

// Context is what a rule is applied to. Every edit goes through it, so that every edit has a record.
type Context struct {
	Object   *manifest.Object
	Settings *config.Config
	Host     Host
	// Index holds the other objects. It is nil unless the rule is related.
	Index *Index

	rule *Rule
	run  *run

	knownKind *server.Kind
	predicted *server.Prediction
}

// Finding is what a record says.
type Finding struct {
	severity  manifest.Severity
	message   string
	wayOut    string
	exception string
}

// Info describes a change that leaves the meaning as it was.
func Info(format string, args ...any) Finding {
	return Finding{severity: manifest.Info, message: fmt.Sprintf(format, args...)}
}

// Warning describes a change of meaning, or a doubt that depends on something outside the input.
func Warning(format string, args ...any) Finding {
	return Finding{severity: manifest.Warning, message: fmt.Sprintf(format, args...)}
}

// Error describes an object that is certain to be refused or to do nothing.
func Error(format string, args ...any) Finding {
	return Finding{severity: manifest.Error, message: fmt.Sprintf(format, args...)}
}

// WayOut replaces the rule's general advice.
func (f Finding) WayOut(format string, args ...any) Finding {
	f.wayOut = fmt.Sprintf(format, args...)
	return f
}

// Except names a circumstance, as a clause, in which Argo CD syncs the object in spite of the error.
// Inside Argo CD the error is then a warning, and elsewhere its way out gives the circumstance.
func (f Finding) Except(circumstance string) Finding {
	f.exception = circumstance
	return f
}

// Get returns a field of the object; with no keys, its root.
func (c *Context) Get(keys ...string) manifest.Field { return c.Object.Get(keys...) }

// NamespaceOf returns the namespace that an object will be in, or "" if that is not known.
func (c *Context) NamespaceOf(o *manifest.Object) string {
	return cmp.Or(o.Namespace(), c.Settings.Namespace)
}

// Report records a finding at a field, which need not exist.
func (c *Context) Report(at manifest.Field, f Finding) {
	c.record(at.Path, f, manifest.Unchanged, nil, nil)
}

// Set gives a field a value. Missing maps above it are made.
func (c *Context) Set(at manifest.Field, value any, f Finding) {
	change := manifest.Added
	if at.Exists {
		change = manifest.Replaced
	}
	c.record(at.Path, f, change, at.Value, value)
	c.Object.Set(at.Path, value)
}

// Append adds an item to a list, or starts the list.
func (c *Context) Append(list manifest.Field, value any, f Finding) {
	list = c.Object.At(list.Path)
	if _, isList := list.Value.([]any); !isList {
		c.Set(list, []any{value}, f)
		return
	}
	c.record(list.Path.Index(list.Len()), f, manifest.Added, nil, value)
	c.Object.Append(list.Path, value)
}

// Remove deletes a map entry or a list item. Later items move up, so remove several from the back.
func (c *Context) Remove(at manifest.Field, f Finding) {
	c.record(at.Path, f, manifest.Removed, at.Value, nil)
	c.Object.Remove(at.Path)
}

// Drop leaves the object out of the output. Later rules do not see it.
func (c *Context) Drop(f Finding) {
	c.record(nil, f, manifest.Dropped, nil, nil)
	c.Object.Drop()
}

func (c *Context) record(path manifest.Path, f Finding, change manifest.Change, old, value any) {
	f.wayOut = cmp.Or(f.wayOut, c.rule.WayOut)
	if f.severity == manifest.Error {
		f = c.weigh(f, path)
	}
	c.Object.Report(path, manifest.Record{
		Rule: c.rule.ID, Severity: f.severity, Change: change, Old: old, New: value, Message: f.message, WayOut: f.wayOut,
	})
}

// weigh keeps an error from blocking an app that Argo CD might sync.
func (c *Context) weigh(f Finding, path manifest.Path) Finding {
	if phases, _ := syncPhases(c.Object); len(phases) == 0 {
		f.exception = "no sync applies a hook of this type"
	} else if isPartial(c.Object) && !c.Object.At(path).Exists {
		f.exception = mayBePartial
	}
	switch {
	case f.exception == "":
	case c.Host.InArgoCD:
		f.severity, f.message = manifest.Warning, f.message+" (passed on, since "+f.exception+")"
	default:
		f.wayOut += " Inside Argo CD this is only a warning, since " + f.exception + "."
	}
	return f
}
