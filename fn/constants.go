package fn

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/redact"
)

// OnError says what an error in an object does to the run.
type OnError = config.OnError

const (
	// Fail, the default, stops the run with no output.
	Fail = config.Fail
	// Warn reports the error and still emits the objects.
	Warn = config.Warn
)

// UnknownFields says what becomes of a field that the schema does not have.
type UnknownFields = config.UnknownFields

const (
	// RefuseUnknown, the default, makes it an error.
	RefuseUnknown = config.RefuseUnknown
	// DropUnknown removes it, with a warning.
	DropUnknown = config.DropUnknown
	// KeepUnknown leaves it, with a warning.
	KeepUnknown = config.KeepUnknown
)

// MonitorNamespace says how a monitor is brought to targets in another namespace.
type MonitorNamespace = config.MonitorNamespace

const (
	// MoveMonitor, the default, moves it there where that is safe.
	MoveMonitor = config.MoveMonitor
	// SelectNamespace leaves it in place and gives it a namespaceSelector.
	SelectNamespace = config.SelectNamespace
)

// Apply is a way of applying objects.
type Apply = config.Apply

const (
	// ClientSide sends a three-way patch.
	ClientSide = config.ClientSide
	// ServerSide lets the server merge by field ownership.
	ServerSide = config.ServerSide
)

// Switch is a boolean setting that can also be left unset.
type Switch = config.Switch

// The values of a [Switch].
const (
	On  = config.On
	Off = config.Off
)

// Change says what a rule did.
type Change = finding.Change

const (
	// Unchanged marks a record that only reports.
	Unchanged = finding.Unchanged
	// Added marks a new field or list item.
	Added = finding.Added
	// Replaced marks a new value for a stated field.
	Replaced = finding.Replaced
	// Removed marks a field or list item that is gone.
	Removed = finding.Removed
	// Dropped marks a whole object that is gone.
	Dropped = finding.Dropped
)

// Masked stands in for a Secret's value in a [Record].
const Masked = redact.Mask

// Ref names an object by its APIVersion, Kind, Namespace and Name.
type Ref = finding.Ref

// Position is a File, Line and Column, with the Template that Helm names.
type Position = finding.Position
