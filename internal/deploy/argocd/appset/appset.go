// Package appset turns an ApplicationSet into the Applications that Argo CD's controller would create.
//
// Each generator yields sets of parameters, which its selector filters. Every set then fills the
// template and the templatePatch once. Parameters keep the Go types that they have in Argo CD,
// since templates and merges can tell them apart: numbers are floats, labels are map[string]string.
//
// Start at [Expand]. generator.go runs the generators, and application.go fills the template.
//
// An ApplicationSet is untrusted. Its templates cannot read files, the environment or the network, and one budget bounds
// the time and memory of an expansion (budget.go). meter.go makes a Go template charge that budget as it runs, and cost.go
// prices the template functions. A worker process would need none of this, but costs more to start than most runs spend
// here, and could stop a runaway template only by the clock, with a result that depends on the machine.
package appset

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DefaultMaxApps is the most Applications of one ApplicationSet unless the Environment says otherwise.
const DefaultMaxApps = 5000

// Environment is what generators read.
type Environment struct {
	// Tree returns the folder that holds a revision of a repository.
	Tree func(ctx context.Context, repoURL, revision string) (dir string, err error)
	// Clusters are the clusters that Argo CD knows. Of two with one name the last counts.
	Clusters []argoapi.Cluster
	// Parameters stands in for the live service of a pullRequest, scmProvider, plugin or
	// clusterDecisionResource generator. If it is nil or returns false, that generator is skipped.
	Parameters func(generator string) ([]map[string]any, bool)
	// HasNewGlobbing says that the patterns of files are doublestar globs, and not Git pathspecs.
	HasNewGlobbing bool
	// MaxApps is DefaultMaxApps if zero.
	MaxApps int
	// Listings, if set, lets several expansions share one walk of each folder.
	Listings *Listings
}

// Expansion is what an ApplicationSet yields.
type Expansion struct {
	Applications []Application
	Skipped      []Skipped
	// Unmatched holds the clusters generators that never matched a cluster.
	Unmatched []manifest.Path
}

// Application is a generated manifest.
type Application struct {
	Manifest map[string]any
	// Generator is the outermost generator that produced it, such as spec.generators[0].matrix.
	Generator manifest.Path
}

// Skipped is a generator that was not expanded. A matrix or merge that holds it yields nothing.
type Skipped struct {
	Path   manifest.Path
	Reason string
}

// Error is a failure at a field of the ApplicationSet.
type Error struct {
	Path manifest.Path
	Err  error
}

func (e *Error) Error() string { return e.Path.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func errorAt(path manifest.Path, format string, args ...any) error {
	return &Error{path, fmt.Errorf(format, args...)}
}

// parameters is one set of a generator's output.
type parameters = map[string]any

// expander holds the state of one call of Expand.
type expander struct {
	Environment
	set       manifest.Field
	budget    *budget
	templates *templates
	// clusterUses has an entry for each clusters generator, in the order of first use.
	clusterUses []clusterUse
}

// Expand generates the Applications of set, which it does not change. Its error is an *Error.
//
// As in Argo CD, a failed generator or template leaves no Applications at all, while an
// Application with no name, no project or a duplicate name is the only one left out.
// Expand then returns the others together with the first such error.
func Expand(ctx context.Context, set map[string]any, env Environment) (Expansion, error) {
	env.MaxApps = cmp.Or(env.MaxApps, DefaultMaxApps)
	env.Listings = cmp.Or(env.Listings, &Listings{})
	e := &expander{Environment: env, set: manifest.Field{Value: set, Exists: true}, budget: newBudget(ctx)}
	var err error
	if e.templates, err = newTemplates(e.set.Get("spec"), e.budget); err != nil {
		return Expansion{}, err
	}

	var expansion Expansion
	for _, entry := range e.set.Get("spec", "generators").Items() {
		if err = e.expandEntry(ctx, entry, &expansion); err != nil {
			expansion.Applications = nil
			break
		}
	}
	for _, use := range e.clusterUses {
		if !use.matched {
			expansion.Unmatched = append(expansion.Unmatched, use.path)
		}
	}
	if err == nil {
		expansion.Applications, err = validApplications(expansion.Applications)
	}
	return expansion, err
}

func (e *expander) expandEntry(ctx context.Context, entry manifest.Field, into *Expansion) error {
	generators := generatorsOf(entry)
	if len(generators) == 0 {
		into.Skipped = append(into.Skipped, Skipped{entry.Path, "it names no generator that Argo CD knows"})
	}
	for _, generator := range generators {
		sets, err := e.generateSelected(ctx, generator, entry.Get("selector"), 0)
		if skip, isSkip := errors.AsType[*skipError](err); isSkip {
			into.Skipped = append(into.Skipped, skip.Skipped)
			continue
		}
		if err != nil {
			return err
		}
		if len(into.Applications)+len(sets) > e.MaxApps {
			return errorAt(generator.Path, "the ApplicationSet yields more than %d Applications: %w", e.MaxApps, ErrLimit)
		}
		for _, set := range sets {
			app, err := e.application(generator.Get("template"), set)
			if err != nil {
				return err
			}
			into.Applications = append(into.Applications, Application{app, generator.Path})
		}
	}
	return nil
}

func validApplications(apps []Application) (valid []Application, first error) {
	template := manifest.Keys("spec", "template")
	namePath := template.Key("metadata").Key("name")
	generatorOf := map[string]manifest.Path{}
	for _, app := range apps {
		root := manifest.Field{Value: app.Manifest}
		name := root.Get("metadata", "name").Text()
		earlier, isDuplicate := generatorOf[name]
		var err error
		switch {
		case name == "":
			err = errorAt(namePath, "an Application from %s has no name", app.Generator)
		case isDuplicate:
			err = errorAt(namePath, "duplicate Application name %q, from %s and from %s", name, earlier, app.Generator)
		case root.Get("spec", "project").Text() == "":
			err = errorAt(template.Key("spec").Key("project"), "the Application %q has no project", name)
		default:
			valid = append(valid, app)
			generatorOf[name] = app.Generator
		}
		first = cmp.Or(first, err)
	}
	return valid, first
}
