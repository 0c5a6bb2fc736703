package report

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// SyncOutcome is how an app's next sync ends.
type SyncOutcome string

// The outcomes, the gravest first.
const (
	Fails          SyncOutcome = "fails"
	MayFail        SyncOutcome = "mayFail"
	StaysOutOfSync SyncOutcome = "staysOutOfSync"
	Syncs          SyncOutcome = "syncs"
)

var syncOutcomes = []SyncOutcome{Fails, MayFail, StaysOutOfSync, Syncs}

func (s SyncOutcome) colour() colour {
	return map[SyncOutcome]colour{Fails: red, MayFail: yellow, StaysOutOfSync: yellow, Syncs: green}[s]
}

func (s SyncOutcome) words() string {
	return map[SyncOutcome]string{
		Fails: "will fail to sync", MayFail: "may fail to sync", StaysOutOfSync: "will stay OutOfSync", Syncs: "will sync",
	}[s]
}

// Forecast says how the sync of a changed app ends. It follows from the app's records, old ones too, whatever fails the run.
type Forecast struct {
	Outcome SyncOutcome `json:"outcome"`
	// Reason is the first cause. For an app that syncs, it is what the reader should know besides, or "".
	Reason string `json:"reason,omitempty"`

	app string
}

func (f Forecast) String() string { return strings.TrimSuffix(f.Outcome.words()+": "+f.Reason, ": ") }

// forecasts returns those of the changed apps, the gravest first.
func (r Report) forecasts() (all []*Forecast) {
	for i := range r.Apps {
		if f := r.forecastOf(&r.Apps[i]); f != nil {
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, func(a, b *Forecast) int {
		return slices.Index(syncOutcomes, a.Outcome) - slices.Index(syncOutcomes, b.Outcome)
	})
	return all
}

// forecastOf returns nil unless a change gives the app a new sync, or a new outcome.
func (r Report) forecastOf(o *Outcome) *Forecast {
	if r.Plan == nil || r.Plan.Base == "" || o.Application == "" || o.Fate == AppRemoved || !o.isAffected() {
		return nil
	}
	outcome, reason := o.forecast()
	return &Forecast{outcome, reason, o.Name()}
}

func (o *Outcome) isAffected() bool {
	bearsOnSync := func(r finding.Record) bool {
		return r.Severity != finding.Info && r.Has(finding.FailsSync|finding.Drifts)
	}
	return o.Fate != "" || o.IsRedefined || len(o.Changes)+len(o.Failures) > 0 ||
		slices.ContainsFunc(o.Objects, func(object Object) bool { return slices.ContainsFunc(object.Records, bearsOnSync) })
}

func (o *Outcome) forecast() (SyncOutcome, string) {
	if i := slices.IndexFunc(o.Failures, func(f finding.Failure) bool { return f.OfInput }); i >= 0 {
		return Fails, "it does not render: " + firstLine(o.Failures[i].Message)
	}
	if cause := o.firstCause(finding.Error, finding.FailsSync); cause != "" {
		return Fails, cause
	}
	if len(o.Failures) > 0 {
		return MayFail, "it was not rendered: " + firstLine(o.Failures[0].Message)
	}
	if cause := o.firstCause(finding.Warning, finding.FailsSync); cause != "" {
		return MayFail, cause
	}
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		if cause := o.firstCause(severity, finding.Drifts); cause != "" {
			return StaysOutOfSync, cause
		}
	}
	if i := slices.IndexFunc(o.Changes, func(c Change) bool { return c.Drifts }); i >= 0 {
		return StaysOutOfSync, o.Changes[i].String() + ": " + o.Changes[i].Note
	}
	var besides []string
	if n := count(o.Objects, Object.Invalid); n > 0 {
		besides = append(besides, "errors in "+Count(n, "object")+" do not stop the sync")
	}
	if n := count(o.Objects, func(object Object) bool { return object.NotChecked() || object.isNotEvaluated() }); n > 0 {
		besides = append(besides, Count(n, "object")+" could not be checked in full")
	}
	return Syncs, strings.Join(besides, "; ")
}

// firstCause prefers a record that is new.
func (o *Outcome) firstCause(severity finding.Severity, fact finding.Facts) (known string) {
	isCause := func(r finding.Record) bool { return r.Severity == severity && r.Has(fact) }
	describe := func(r finding.Record) string {
		return strings.TrimSuffix(r.Object.String()+": "+r.Field, ": ") + ": " + r.Message
	}
	for _, object := range o.Objects {
		if i := slices.IndexFunc(object.Records, isCause); i >= 0 {
			return describe(object.Records[i])
		}
		if i := slices.IndexFunc(object.Known, func(k Known) bool { return isCause(k.Record) }); i >= 0 && known == "" {
			known = "as in the " + string(object.Known[i].In) + ", " + describe(object.Known[i].Record)
		}
	}
	return known
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
