package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/deploy/argocd/appset"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxRounds ends a repository whose renders keep changing what they depend on.
const maxRounds = 12

// walk follows the roots in rounds. What apps render decides how others render: cluster Secrets feed generators,
// argocd-cm holds kustomize's flags, and charts ask for CRDs. So each round goes by what the last one learned,
// until one learns nothing. Whatever did not depend on the news is reused.
type walk struct {
	Options
	env Environment
	// isProbe renders only what is in the checkout and may hold Applications.
	isProbe bool
	skips   func(name string) bool

	known knowledge
	// namespaces has that of each Argo CD, by the address of its cluster.
	namespaces map[string]string
	// redefined has the roots' Applications that an app renders differently, and so takes over.
	redefined map[string]*Definition

	*memos
}

// memos may be shared by walks with the same options and settings.
type memos struct {
	sources    parallel.Memo[string, *Content]
	contents   parallel.Memo[string, *Content]
	expansions parallel.Memo[expansionKey, appset.Expansion]
	apis       parallel.Memo[*state.Cluster, []string]
	listings   appset.Listings
	rendered   atomic.Int64
}

// patience says which apps a round leaves for a later one, so that they are rendered only once.
type patience int

const (
	// waitForClusters also leaves the apps whose destination is not known yet.
	waitForClusters patience = iota
	// waitForAPIs leaves the charts that ask for APIs and can teach nothing.
	waitForAPIs
	waitForNothing
)

// Follow finds, renders and edits the apps of an environment. The error is of the call, never of one app.
func Follow(ctx context.Context, options Options, env Environment) (*Deployment, error) {
	return (&walk{Options: options, env: env, memos: &memos{}}).run(ctx)
}

func (w *walk) run(ctx context.Context) (*Deployment, error) {
	var err error
	if w.skips, err = Globs("skipApps", w.settingsFor(argoapi.Cluster{}).Settings().Repository.SkipApps); err != nil {
		return nil, err
	}
	w.namespaces, w.redefined = map[string]string{}, map[string]*Definition{}
	w.known = w.learn(&Deployment{})
	patience := waitForClusters
	if w.isProbe {
		patience = waitForNothing
	}
	for range maxRounds {
		found, err := w.round(ctx, patience)
		if err != nil {
			return nil, err
		}
		learned := w.learn(found)
		isSettled := learned.digest == w.known.digest
		if w.known = learned; isSettled && patience == waitForNothing {
			found.ArgoCDs = learned.argoCDs
			return found, nil
		}
		if isSettled || patience == waitForClusters {
			patience++
		}
	}
	return nil, &manifest.InputError{Reason: fmt.Sprintf("after %d rounds, the apps still change the clusters, CRDs or build options that they are rendered with", maxRounds)}
}

// round goes down from the roots, a level at a time.
func (w *walk) round(ctx context.Context, patience patience) (*Deployment, error) {
	found := &Deployment{}
	local, _ := w.known.argoCD(argoapi.LocalServer).Find(argoapi.Destination{Server: argoapi.LocalServer})
	for _, input := range w.env.Inputs {
		found.Inputs = append(found.Inputs, &App{Name: input.Name(), Cluster: local})
	}
	err := parallel.Each(ctx, len(found.Inputs), func(i int) { found.Inputs[i].Content = w.loadInput(ctx, w.env.Inputs[i], local) })
	byName := map[string][]*App{}
	for level := found.Inputs; len(level) > 0 && err == nil; {
		level = w.admit(w.definitionsIn(ctx, level, found), byName)
		var done atomic.Int64
		done.Store(int64(len(found.Apps)))
		if found.Apps = append(found.Apps, level...); len(found.Apps) > MaxApps {
			return nil, &manifest.InputError{Reason: fmt.Sprintf("the roots lead to more than %d Applications", MaxApps)}
		}
		err = parallel.Each(ctx, len(level), func(i int) {
			if w.Progress != nil {
				w.Progress(level[i].Name, int(done.Load()), len(found.Apps))
			}
			level[i].Content = w.load(ctx, level[i], patience)
			done.Add(1)
		})
	}
	return found, err
}

// admit makes an app of each definition that is new, which ends every cycle.
func (w *walk) admit(definitions []*Definition, byName map[string][]*App) (apps []*App) {
	w.noteNamespaces(definitions)
	for _, d := range definitions {
		name, depth := w.nameOf(d), d.Owner.depth+1
		isOfRoot := func(d *Definition) bool { return d.Owner.Definition == nil }
		if taken := w.redefined[name]; taken != nil && isOfRoot(d) {
			d = taken
		}
		namesakes := byName[name]
		if slices.ContainsFunc(namesakes, func(other *App) bool { return other.spec == d.spec }) {
			continue
		}
		if len(namesakes) > 0 && isOfRoot(namesakes[0].Definition) && !isOfRoot(d) {
			if w.redefined[name] == nil {
				w.redefined[name] = d
			}
			continue
		}
		a := &App{Definition: d, Name: name, depth: depth, IsSkipped: w.skips(name)}
		if a.Cluster, _ = w.known.argoCD(d.Home.Server).Find(d.Application.Destination()); a.Cluster.Server == argoapi.LocalServer {
			a.Cluster = d.Home
		}
		apps, byName[name] = append(apps, a), append(namesakes, a)
	}
	return apps
}

// noteNamespaces takes Argo CD to run where its first Applications are, and prefers a namespace that is named for it.
func (w *walk) noteNamespaces(definitions []*Definition) {
	for _, words := range [][]string{{"argo", "gitops"}, {""}} {
		for _, d := range definitions {
			namespace := d.Application.Namespace()
			if w.namespaces[d.Home.Server] == "" && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(namespace, word) }) {
				w.namespaces[d.Home.Server] = namespace
			}
		}
	}
}

func (w *walk) instanceName(d *Definition) string {
	return (&argoapi.Installation{Namespace: w.namespaces[d.Home.Server]}).InstanceName(d.Application)
}

func (w *walk) nameOf(d *Definition) string {
	if d.Home.Server == argoapi.LocalServer {
		return w.instanceName(d)
	}
	return ClusterName(d.Home) + "@" + w.instanceName(d)
}

// ClusterName returns the cluster's name, or else its host.
func ClusterName(c argoapi.Cluster) string {
	_, host, _ := strings.Cut(fetch.Redact(c.Server), "://")
	return cmp.Or(c.Name, host)
}

// Globs returns the test for a list of patterns of app names.
func Globs(setting string, patterns []string) (func(name string) bool, error) {
	var globs []glob.Glob
	for _, pattern := range patterns {
		compiled, err := glob.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a glob: %w", setting, pattern, err)
		}
		globs = append(globs, compiled)
	}
	return func(name string) bool {
		return slices.ContainsFunc(globs, func(g glob.Glob) bool { return g.Match(name) })
	}, nil
}
