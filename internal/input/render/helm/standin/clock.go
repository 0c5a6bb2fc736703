package standin

import (
	"slices"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// clockFunctions read the clock. All but the first two do so only when they are given no time, as with a date from the values.
var clockFunctions = []string{"now", "ago", "durationRound", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone"}

// ReadsClock reports whether a render that called these functions holds only for today.
func ReadsClock(called []string) bool {
	return slices.ContainsFunc(called, func(function string) bool { return slices.Contains(clockFunctions, function) })
}

// now is the start of today, so that a chart that compares it with a date decides as it would in Helm.
// Once it is fixed, it is another day and time of the same month: what shows only the month or the year is stable enough.
func (s *Set) now(function string) time.Time {
	today := time.Now().UTC().Truncate(24 * time.Hour)
	if !s.call(function) {
		return today.Local()
	}
	day := 1
	if today.Day() == 1 {
		day = 2
	}
	return time.Date(today.Year(), today.Month(), day, 11, 11, 11, 111_111_111, time.UTC).Local()
}

// timeOf reads an argument as sprig does.
func (s *Set) timeOf(function string, given any) time.Time {
	switch given := given.(type) {
	case time.Time:
		return given
	case int64:
		return time.Unix(given, 0)
	case int:
		return time.Unix(int64(given), 0)
	}
	return s.now(function)
}

func (s *Set) addClock(functions template.FuncMap) {
	real := sprig.GenericFuncMap()
	format := real["dateInZone"].(func(string, any, string) string)
	round := real["durationRound"].(func(any) string)
	functions["now"] = func() time.Time { return s.now("now") }
	functions["ago"] = func(given any) string { return s.now("ago").Sub(s.timeOf("ago", given)).Round(time.Second).String() }
	functions["durationRound"] = func(given any) string {
		if since, isTime := given.(time.Time); isTime {
			given = int64(s.now("durationRound").Sub(since))
		}
		return round(given)
	}
	functions["date"] = func(layout string, given any) string { return format(layout, s.timeOf("date", given), "Local") }
	functions["htmlDate"] = func(given any) string { return format(time.DateOnly, s.timeOf("htmlDate", given), "Local") }
	functions["htmlDateInZone"] = func(given any, zone string) string {
		return format(time.DateOnly, s.timeOf("htmlDateInZone", given), zone)
	}
	for _, name := range []string{"dateInZone", "date_in_zone"} {
		functions[name] = func(layout string, given any, zone string) string { return format(layout, s.timeOf(name, given), zone) }
	}
}
