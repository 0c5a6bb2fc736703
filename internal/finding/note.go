package finding

// Note is something to tell of a render that succeeded.
type Note struct {
	Kind          NoteKind
	File, Message string
}

// NoteKind tells how much a note matters.
type NoteKind int

const (
	// Deprecated is about a field that still works.
	Deprecated NoteKind = iota
	// Incomplete is about something that Argo CD would check or write, and this render did not.
	Incomplete
)
