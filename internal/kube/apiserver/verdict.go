package apiserver

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Certainty says whether a prediction can be relied on. The zero value is certain.
// Refusals, the findings of admission and the lookup of an old object all embed it.
type Certainty struct {
	// Doubtful says that the outcome depends on something that is not known about the cluster.
	Doubtful bool
	// Doubt, if set, says as a clause what that is.
	Doubt string
}

// Doubted returns a Certainty that is doubtful for a reason, or certain if the reason is "".
func Doubted(reason string) Certainty { return Certainty{reason != "", reason} }

// AddDoubt keeps the first reason. It does nothing if the reason is "".
func (c *Certainty) AddDoubt(reason string) {
	c.Doubtful = c.Doubtful || reason != ""
	c.Doubt = cmp.Or(c.Doubt, reason)
}

// Verdict says why the server refuses an object, and how the stored object differs from it.
type Verdict struct {
	Refusals []Refusal
	// Warnings are those of a create.
	Warnings []Warning
	// Edits never move list items, so any of them can be made without the others.
	// A request with an old object has none, so that what is written never depends on an old object.
	Edits []Edit
	// GatedItems are the list items that a create discards, which only a feature gate does: image volumes and their mounts.
	GatedItems []manifest.Path
	// Old and Stored are the object before and after an update, merged and defaulted but not mutated, and nil for a create.
	// Stored is also nil if the request cannot be merged. Both may contain a Secret's values, and placeholders for generated ones.
	Old, Stored map[string]any
	// NotAnUpdate says why a request with an old object was judged as a create.
	NotAnUpdate error
}

// IsRefused reports whether a refusal is certain.
func (v *Verdict) IsRefused() bool {
	return slices.ContainsFunc(v.Refusals, func(r Refusal) bool { return !r.Doubtful })
}

// Refusal is one reason why an apply fails.
type Refusal struct {
	Path    manifest.Path
	Message string
	Certainty
	// IsOfUnknownField is set only by a JSON Schema or a catalog. Elsewhere such fields are found through the Shape.
	IsOfUnknownField bool
	// Hint, if set, ends a message with the field that was meant.
	Hint string
	// Unless has the circumstances that get past the refusal, which is worked out for a server-side apply of a new object.
	Unless Exception
	// Conflict is set if the old object causes the refusal.
	Conflict *Conflict
	// Only is set if just this apply strategy is refused. That happens to a create with nulls, and to an update of unknown strategy.
	Only deploy.Strategy

	// field is the path as the server spells it. It is set only for an update.
	field string
	// errorType is "" for a refusal that does not come from the server's validation.
	errorType field.ErrorType
}

// IsNotFound reports whether the field refers to something that the object lacks, as a mount does to a volume.
func (r Refusal) IsNotFound() bool { return r.errorType == field.ErrorTypeNotFound }

// QuotesText reports whether the server names the one text that is wrong, which may be an entry of the field.
func (r Refusal) QuotesText() bool {
	return strings.HasPrefix(r.Message, field.ErrorTypeInvalid.String()+`: "`)
}

// isSameAs reports whether two refusals say the same of the same field.
func (r Refusal) isSameAs(other Refusal) bool {
	return r.Message == other.Message && slices.Equal(r.Path, other.Path)
}

// Exception is a set of circumstances in which a [Refusal] does not apply.
type Exception uint8

const (
	// ClientSide means that only a server-side apply is refused.
	ClientSide Exception = 1 << iota
	// Unchanged means that a live object may keep the value.
	Unchanged
	// Completed means that the fields of a live object could make up for what is missing.
	Completed
	// GateOn means that the refusal may follow from a field that a feature gate dropped.
	GateOn
	// Aggregated means that an extension API server, which needs no CRD, may take the value.
	Aggregated
)

// Edit brings one value into the form in which it is stored.
type Edit struct {
	Cause Cause
	Path  manifest.Path
	Value any
	// Derived says that Value follows from other fields, so that a saved copy would go stale.
	Derived bool
	// ServerSideOnly says that the edit would change what a client-side apply does, which merges field by field here.
	ServerSideOnly bool
	// IsImplied says that a diff shows no drift without the edit, because the kind's Go type and its defaults lead to the stored form.
	IsImplied bool
}

// Removes reports whether the edit takes the field away instead of giving it the Value.
func (e Edit) Removes() bool { return e.Cause != Defaulted && e.Cause != Rewritten }

// Cause is what the server does that calls for an [Edit].
type Cause uint8

const (
	// Defaulted means that it fills in a field, inside an atomic value.
	Defaulted Cause = iota
	// Rewritten means that it stores a stated value differently.
	Rewritten
	// Allocated means that it puts an address or port of its choice in place of a zero or null.
	Allocated
	// Omitted means that it does not store a zero, and that removing the zero changes nothing for other writers.
	Omitted
	// Released means that it does not store a zero, which then shows as drift. Removing it gives up the field.
	Released
	// enforced means that it does not store a zero, which shows as no drift but resets what others write there.
	// Such a zero must stay, so no verdict has this edit.
	enforced
	// Unscoped means that it ignores the namespace of a cluster-scoped object.
	Unscoped
	// Reserved means that it sets the field itself, whatever is stated.
	Reserved
	// Pruned means that it accepts a value and then discards it.
	Pruned
	// Gated means that it discards a value that a cluster with other feature gates may keep.
	Gated
)
