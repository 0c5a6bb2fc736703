package conformance

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

var (
	ownManifests = []string{testenv.Root("conformance", "testdata", "manifests"), testenv.Root("e2e", "testdata", "builtin-kinds.yaml")}
	ownCRDs      = []string{testenv.Root("conformance", "testdata", "crds")}
)

// sample is one input of the program.
type sample struct {
	name, text string
	objects    []object.Object
	// writes are changes by another writer that suit this input.
	writes []object.Edit
}

// suite is what the comparisons with an API server share.
type suite struct {
	cluster *testcluster.Cluster
	tool    tool
	files   []sample
	seed    uint64
}

func newSuite(t *testing.T) *suite {
	s := &suite{cluster: testcluster.Start(t), seed: uint64(numberFrom(t, "CONFORMANCE_SEED", 1))}
	s.files = readSamples(t, pathsFrom("CONFORMANCE_MANIFESTS", ownManifests))
	s.tool = tool{"--kube-version", s.cluster.Version, "--namespace", "default"}
	crdPaths := pathsFrom("CONFORMANCE_CRDS", ownCRDs)
	for _, path := range crdPaths {
		s.tool = s.tool.with("--schemas", path)
	}
	var crds []object.Object
	for _, file := range readSamples(t, crdPaths) {
		crds = append(crds, file.objects...)
	}
	s.cluster.InstallCRDs(t, slices.DeleteFunc(crds, func(o object.Object) bool { return o.Kind() != "CustomResourceDefinition" })...)
	return s
}

// newRandom starts the sequence afresh, so that a comparison makes the same choices when it runs alone.
func (s *suite) newRandom() *rand.Rand { return rand.New(rand.NewPCG(s.seed, 0)) }

func pathsFrom(variable string, fallback []string) []string {
	paths := filepath.SplitList(os.Getenv(variable))
	if len(paths) == 0 {
		return fallback
	}
	for i, path := range paths {
		paths[i] = fromRoot(path)
	}
	return paths
}

func numberFrom(t *testing.T, variable string, fallback int) int {
	number, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(fallback)))
	if err != nil || number < 0 {
		t.Fatalf("%s must be a whole number, 0 or more", variable)
	}
	return number
}

func seededCount(t *testing.T, fallback int) int { return numberFrom(t, "CONFORMANCE_COUNT", fallback) }

func readSamples(t *testing.T, paths []string) []sample {
	var samples []sample
	for _, root := range paths {
		check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) {
				text := textOf(t, path)
				if objects := object.Parse(t, text); len(objects) > 0 {
					samples = append(samples, sample{name: entry.Name(), text: text, objects: objects})
				}
			}
			return err
		}))
	}
	return samples
}

// pool holds objects by kind, so that a common kind does not crowd out the rare ones.
type pool map[string][]object.Object

// admitted collects the small objects that the server takes as they are.
func (s *suite) admitted(t *testing.T) pool {
	const largestText = 20_000
	byKind := pool{}
	for _, file := range s.files {
		for _, o := range file.objects {
			if len(o.YAML()) > largestText {
				continue
			}
			if _, err := s.cluster.DryRun(t.Context(), o); err == nil {
				byKind[o.Kind()] = append(byKind[o.Kind()], o)
			}
		}
	}
	if len(byKind) == 0 {
		t.Fatal("the server admits none of the objects")
	}
	return byKind
}

func (p pool) draw(random *rand.Rand) object.Object {
	return oneOf(random, p[oneOf(random, slices.Sorted(maps.Keys(p)))])
}

func oneOf[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func someOf[T any](random *rand.Rand, count int, choices []T) []T {
	var chosen []T
	for _, i := range random.Perm(len(choices))[:min(count, len(choices))] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

// tally counts outcomes by name.
type tally map[string]int

func (counts tally) fault(t *testing.T, name, where string, detail any) {
	t.Helper()
	counts[name]++
	t.Errorf("%s: %s: %v", name, where, detail)
}

// print writes to standard output, where the line stands apart from the test's log.
func (counts tally) print(title string, names ...string) {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprint(counts[name], " ", name)
	}
	fmt.Printf("%s: %s\n", title, strings.Join(parts, ", "))
}

func TestAPIServer(t *testing.T) {
	s := newSuite(t)
	t.Run("stored-form", s.compareStoredForms)
	t.Run("mistakes", s.compareVerdicts)
	t.Run("updates", s.compareUpdates)
	t.Run("whole-life", s.compareLives)
	t.Run("sloppy", s.compareSloppyLives)
	t.Run("duplicate-env", s.compareEnvironments)
	t.Run("rbac", s.compareResourceNames)
}
