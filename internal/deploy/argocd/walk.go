package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/deploy/argocd/appset"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/recipe"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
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

	learned knowledge
	// namespaces has that of each Argo CD, by the address of its cluster.
	namespaces map[string]string
	// redefined has the roots' Applications that an app renders differently, and so takes over.
	redefined map[string]*Definition

	*memos
}

// memos may be shared by walks with the same options and settings.
type memos struct {
	sources       parallel.Memo[string, *content]
	contents      parallel.Memo[string, *content]
	outputs       parallel.Memo[cache.Digest, *content]
	expansions    parallel.Memo[expansionKey, appset.Expansion]
	apis          parallel.Memo[*state.Cluster, []string]
	plugins       parallel.Memo[string, []recipe.Definition]
	listings      appset.Listings
	renderedBytes atomic.Int64
	trees         treeContents
}

// treeContents gathers what the repo-server would find in each source.
type treeContents struct {
	lock       sync.Mutex
	byRevision map[argoapi.Revision]argoapi.Content
}

func (t *treeContents) add(revision argoapi.Revision, content argoapi.Content) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.byRevision == nil {
		t.byRevision = map[argoapi.Revision]argoapi.Content{}
	}
	t.byRevision[revision] = content
}

// patience says which apps a round leaves for a later one, so that they are rendered only once.
type patience int

const (
	// waitForClusters also leaves the apps whose destination is not known yet.
	waitForClusters patience = iota
	// waitForAPIs leaves the charts that seem to have no CRDs or Applications, until all CRDs are known.
	waitForAPIs
	waitForNothing
)

// Follow finds and renders the apps of an environment. The error is of the call, never of one app.
func Follow(ctx context.Context, options Options, env Environment) (*Deployment, error) {
	return (&walk{Options: options, env: env, memos: &memos{}}).run(ctx)
}

// Probe is [Follow] for only what is in the checkout and may hold Applications.
func Probe(ctx context.Context, options Options, env Environment) (*Deployment, error) {
	return (&walk{Options: options, env: env, isProbe: true, memos: &memos{}}).run(ctx)
}

func (w *walk) run(ctx context.Context) (*Deployment, error) {
	var err error
	if w.skips, err = Globs("skipApps", w.settingsFor(argoapi.Cluster{}).Settings().Repository.SkipApps); err != nil {
		return nil, err
	}
	w.namespaces, w.redefined = map[string]string{}, map[string]*Definition{}
	w.learned = w.learn(&Deployment{})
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
		isSettled := learned.digest == w.learned.digest
		w.learned = learned
		if isSettled && patience == waitForNothing {
			found.ArgoCDs = learned.argoCDs
			return found, nil
		}
		if isSettled || patience == waitForClusters {
			patience++
		}
	}
	const reason = "after %d rounds, the apps still change the clusters, CRDs or build options that they are rendered with"
	return nil, &manifest.InputError{Reason: fmt.Sprintf(reason, maxRounds)}
}

// round goes down from the roots, a level at a time.
func (w *walk) round(ctx context.Context, patience patience) (*Deployment, error) {
	found := &Deployment{}
	local, _ := w.learned.argoCD(argoapi.LocalServer).Find(argoapi.Destination{Server: argoapi.LocalServer})
	for _, root := range w.env.RootSources {
		found.Roots = append(found.Roots, &App{Name: root.Name(), Cluster: local})
	}
	err := parallel.Each(ctx, len(found.Roots), func(i int) { found.Roots[i].content = w.loadRoot(ctx, w.env.RootSources[i], local) })
	byName := map[string][]*App{}
	for level := found.Roots; len(level) > 0 && err == nil; {
		level = w.admit(w.definitionsIn(ctx, level, found), byName)
		var done atomic.Int64
		done.Store(int64(len(found.Apps)))
		found.Apps = append(found.Apps, level...)
		if len(found.Apps) > MaxApps {
			return nil, &manifest.InputError{Reason: fmt.Sprintf("the roots lead to more than %d Applications", MaxApps)}
		}
		err = parallel.Each(ctx, len(level), func(i int) {
			if w.Progress != nil {
				w.Progress(level[i].Name, int(done.Load()), len(found.Apps))
			}
			level[i].content = w.load(ctx, level[i], patience)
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
		if taken := w.redefined[name]; taken != nil && d.Owner.IsRoot() {
			d = taken
		}
		sameName := byName[name]
		if slices.ContainsFunc(sameName, func(other *App) bool { return other.spec == d.spec }) {
			continue
		}
		if len(sameName) > 0 && sameName[0].Owner.IsRoot() && !d.Owner.IsRoot() {
			w.redefined[name] = cmp.Or(w.redefined[name], d)
			continue
		}
		a := &App{Definition: d, Name: name, Cluster: w.destinationOf(d), IsSkipped: w.skips(name), depth: depth}
		apps = append(apps, a)
		byName[name] = append(sameName, a)
	}
	return apps
}

func (w *walk) destinationOf(d *Definition) argoapi.Cluster {
	cluster, _ := w.learned.argoCD(d.Home.Server).Find(d.Application.Destination())
	if cluster.Server == argoapi.LocalServer {
		return d.Home
	}
	return cluster
}

// noteNamespaces takes Argo CD to run where its first Applications are, and prefers a namespace that is named for it.
func (w *walk) noteNamespaces(definitions []*Definition) {
	for _, takesAny := range []bool{false, true} {
		for _, d := range definitions {
			namespace := d.Application.Namespace()
			if (takesAny || argoapi.IsNamedForArgoCD(namespace)) && w.namespaces[d.Home.Server] == "" {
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
	_, host, _ := strings.Cut(redact.Address(c.Server), "://")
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
