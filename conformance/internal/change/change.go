// Package change generates pull requests to an Argo CD repository: a base that should sync, and one to three moves from it.
//
// A [Scenario] is plain data. change.go draws it, moves.go has what it may do, and files.go writes a [Revision] as a repository.
package change

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
)

// Source is what the app is rendered from.
type Source string

// The sources.
const (
	Directory     Source = "directory"
	Chart         Source = "chart"
	Kustomization Source = "kustomization"
	Plugin        Source = "plugin"
)

// Owner is what makes the app's Application.
type Owner string

// The owners.
const (
	Hand   Owner = "by hand"
	Parent Owner = "app of apps"
	Set    Owner = "ApplicationSet"
)

// Scenario is one app before and after a change. Its name is also the app's, its project's and its namespace's.
type Scenario struct {
	Name         string
	Source       Source
	Owner        Owner
	Moves        []string
	Base, Change *Revision
}

// Revision is the app in one commit.
type Revision struct {
	Namespace string
	Options   []string
	// Ignored is the app's ignoreDifferences, and NamespaceLabels its managedNamespaceMetadata.
	Ignored         []any
	NamespaceLabels map[string]any
	DiffsServerSide bool
	// Cascades says that the Application has the finalizer.
	Cascades, IsRemoved bool
	// Project has what the project's spec says other than that all is permitted.
	Project map[string]any
	// Objects are by the name of their file.
	Objects map[string]object.Object

	release int
}

func (s *Scenario) String() string {
	return fmt.Sprintf("%s (%s, %s) %v", s.Name, s.Source, s.Owner, s.Moves)
}

// draft is a scenario while it is drawn.
type draft struct {
	*Scenario
	t      *testing.T
	random *rand.Rand
}

// Generate returns the same scenario for the same seed and number. Consecutive numbers go through every source and owner.
func Generate(t *testing.T, seed uint64, number int) *Scenario {
	sources, owners := []Source{Directory, Chart, Kustomization, Plugin}, []Owner{Hand, Parent, Set}
	name := fmt.Sprintf("c%d-%d", seed, number)
	d := draft{t: t, random: rand.New(rand.NewPCG(seed, uint64(number))), Scenario: &Scenario{
		Name: name, Source: sources[number%len(sources)], Owner: owners[number%len(owners)],
	}}
	// No controller runs that would end a deletion in the foreground.
	options := []string{"CreateNamespace=true", "PrunePropagationPolicy=background"}
	for _, option := range slices.Sorted(maps.Keys(optionShares)) {
		if d.chance(optionShares[option]) {
			options = append(options, option)
		}
	}
	cascades, diffsServerSide := d.chance(0.7), d.chance(0.12)
	revision := func(release int) *Revision {
		return &Revision{
			Namespace: name, Options: slices.Clone(options), Cascades: cascades, DiffsServerSide: diffsServerSide,
			Project: map[string]any{}, Objects: map[string]object.Object{}, release: release,
		}
	}
	d.Base, d.Change = revision(1), revision(2)
	d.add(oneOf(d, kindNames), d.Base, d.Change)
	drawn := d.random.Perm(len(moves))[:1+d.random.IntN(3)]
	slices.Sort(drawn)
	for _, i := range drawn {
		d.Moves = append(d.Moves, moves[i].name)
		moves[i].make(d)
	}
	return d.Scenario
}

// optionShares has how many apps start with each option.
var optionShares = map[string]float64{
	"ServerSideApply=true": 0.35, "Replace=true": 0.1, "ApplyOutOfSyncOnly=true": 0.2, "Prune=false": 0.08, "Delete=false": 0.1,
}

func (d draft) chance(share float64) bool { return d.random.Float64() < share }

func oneOf[T any](d draft, choices []T) T { return choices[d.random.IntN(len(choices))] }

// add returns the file of a new object.
func (d draft) add(kind string, to ...*Revision) (file string) {
	for n := 0; file == "" || d.Base.Objects[file] != nil || d.Change.Objects[file] != nil; n++ {
		file = fmt.Sprint("o", n)
	}
	for _, r := range to {
		r.Objects[file] = object.One(d.t, fmt.Sprintf(kinds[kind].manifest, file, d.Name))
	}
	return file
}

// pick returns an object that both revisions have, and prefers one that another move has met.
func (d draft) pick() (file string, of kind) {
	for _, file := range slices.Sorted(maps.Keys(d.Base.Objects)) {
		if o := d.Change.Objects[file]; o != nil && kinds[o.Kind()].manifest != "" && o.Annotation(hookKey) == "" && d.chance(0.6) {
			return file, kinds[o.Kind()]
		}
	}
	name := oneOf(d, kindNames)
	return d.add(name, d.Base, d.Change), kinds[name]
}

// somewhere returns the revisions that a trait goes into: the change alone, both, or the base alone.
func (d draft) somewhere() []*Revision {
	return oneOf(d, [][]*Revision{{d.Change}, {d.Change}, {d.Base, d.Change}, {d.Base, d.Change}, {d.Base}})
}

func edit(file string, e object.Edit, in ...*Revision) {
	for _, r := range in {
		r.Objects[file] = r.Objects[file].With(e)
	}
}
