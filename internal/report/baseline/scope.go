package baseline

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// scope is the app that an entry is for.
type scope struct {
	// app is an Application's name, or else a path.
	app string
	// The rest is for plan. via tells environments apart where one has no name.
	environment, cluster, via string
}

const (
	viaSeparator    = " > "
	valuesSeparator = " with "
)

// place is an app of the run.
type place struct {
	scope
	run Run
	// isPlain says that it is plain manifests under check, of which a run may take a file or the folder.
	isPlain bool
}

// TopFor returns [Run.Top]: the baseline's folder or, if that lies outside the checkout, the checkout's top.
func TopFor(file string) (string, error) {
	dir, err := paths.Real(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	here, err := paths.Real(".")
	if err != nil {
		return "", err
	}
	for above := range paths.Upwards(here) {
		if paths.IsRepository(above) && !paths.Within(above, dir) {
			return above, nil
		}
	}
	return dir, nil
}

func (run Run) placesOf(r *report.Report) []place {
	places := make([]place, len(r.Apps))
	for i, outcome := range r.Apps {
		var via []string
		for _, a := range outcome.Lineage.Via {
			via = append(via, run.nameOf(a))
		}
		places[i] = place{run: run, scope: scope{
			app: outcome.Application, environment: outcome.Environment,
			cluster: outcome.Lineage.Destination, via: strings.Join(via, viaSeparator),
		}}
		if run.Command == Check {
			places[i].app = run.nameOf(outcome.Origin)
			places[i].isPlain = outcome.Kind == "file" || outcome.Kind == "directory"
		} else if outcome.Application == "" {
			places[i].app = places[i].via
		}
	}
	return places
}

// nameOf names a chart with its value files, since those make it one environment's.
func (run Run) nameOf(origin report.Origin) string {
	names := []string{run.spell(origin.Path)}
	for _, file := range origin.ValueFiles {
		if inChart := filepath.Join(origin.Path, file); !paths.IsFile(file) && paths.IsFile(inChart) {
			file = inChart
		}
		names = append(names, run.spell(file))
	}
	return strings.Join(slices.Compact(names), valuesSeparator)
}

// spell returns a path from Top. What is no path, such as a URL or standard input, keeps its name.
func (run Run) spell(name string) string {
	if !paths.IsFile(name) && !paths.IsDir(name) {
		return redact.Address(name)
	}
	real, _ := paths.Real(name) // It exists.
	fromTop, err := filepath.Rel(run.Top, real)
	if err != nil {
		return filepath.ToSlash(real)
	}
	return filepath.ToSlash(fromTop)
}

// coverage returns the test for whether the run must have met an entry's finding, if that is still there.
func (run Run) coverage(r *report.Report) func(entry) bool {
	here, err := paths.Real(".")
	isComplete := run.IsComplete && r.Summary().Failures == 0 && err == nil
	return func(e entry) bool {
		dir, _, _ := strings.Cut(e.app, valuesSeparator)
		return isComplete && (run.Command == Plan || paths.Within(here, filepath.Join(run.Top, filepath.FromSlash(dir))))
	}
}

// holds reports whether an app of the run, or the file of a finding in it, is the one that is meant.
func (s scope) holds(where place, file string) bool {
	if s.app != where.app {
		return where.isPlain && s.holdsFile(where, file)
	}
	return s.cluster == where.cluster && s.isEnvironmentOf(where)
}

// holdsFile lets an entry that was written for a file serve a run on its folder, and the other way round.
func (s scope) holdsFile(where place, file string) bool {
	if !paths.IsFile(file) {
		return false
	}
	file = where.run.spell(file)
	return s.app == file || s.app == path.Dir(file)
}

func (s scope) isEnvironmentOf(where place) bool {
	switch {
	case s.environment != "" && where.environment != "":
		return s.environment == where.environment
	case s.via == where.via:
		return true
	case s.environment == "" && where.environment == "" && where.run.IsComplete:
		// The repository has one environment, so an app may have moved to another root.
		return true
	}
	written, met := strings.Split(s.via, viaSeparator), strings.Split(where.via, viaSeparator)
	return startsLower(written, met) || startsLower(met, written)
}

// startsLower reports whether one way to an app is the end of another, as when a plan starts at a child of the root.
func startsLower(part, full []string) bool {
	if len(part) >= len(full) {
		return false
	}
	end := full[len(full)-len(part):]
	return paths.Within(end[0], part[0]) && slices.Equal(end[1:], part[1:])
}
