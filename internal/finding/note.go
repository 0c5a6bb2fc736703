package finding

// Note is something to tell of a run that is about no one object.
type Note struct {
	Kind NoteKind
	// File is "" for a note about the whole app.
	File    string
	Message string
}

// NoteKind tells how much a note matters. None fails a run.
type NoteKind int

const (
	// Deprecated is about a field that still works.
	Deprecated NoteKind = iota
	// Incomplete is about something that Argo CD would check or write, and this render did not.
	Incomplete
	// Caveat is what the settings mean for every verdict, and is shown as a warning.
	Caveat
	// Omission is what the verdicts leave out through no fault of the settings.
	Omission
	// NoCatalog is the omission of the whole catalog of schemas.
	NoCatalog
)

// Failure is why a file or an app could not be read or rendered.
type Failure struct {
	Position Position
	Message  string
	// OfInput tells a fault of the input from one of the call or the environment.
	OfInput bool
}

// Skip is a path that was left out, although it may hold manifests.
type Skip struct{ Path, Reason string }

// Gap is an app that plan skipped or did not compare, or a generator that gave nothing.
type Gap struct {
	Name string
	// IsSet says that the name is an ApplicationSet's, which is at Position.
	IsSet    bool
	Position Position
	Reason   string
	// IsAccepted says that it fails no run, as when the user asked for it.
	IsAccepted bool
}
