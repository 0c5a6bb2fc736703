package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/parallel"
	crdschema "github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
)

// Engine applies the selected rules. It may serve several runs at once.
type Engine struct {
	settings config.Config
	rules    []*Rule
	cluster  *server.Cluster
}

// NewEngine checks the settings and selects the rules.
func NewEngine(settings config.Config) (*Engine, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	selected, err := Select(settings)
	if err != nil {
		return nil, err
	}
	files, err := crdschema.OpenFiles(settings.Schemas, settings.SizeLimit())
	if err != nil {
		return nil, err
	}
	settings.KubeVersion = cmp.Or(settings.KubeVersion, files.KubeVersion)
	cluster, err := server.NewCluster(settings.KubeVersion, files)
	if err != nil {
		return nil, err
	}
	return &Engine{settings: settings, rules: selected, cluster: cluster}, nil
}

// run is one pass over objects that are applied together.
type run struct {
	*Engine
	host Host
	// catalog holds the input's own CRDs once the whole input is read.
	catalog     *server.Catalog
	mayHoldCRDs bool
	// held is about how much memory the objects take that wait for other objects.
	held atomic.Int64
	// abort ends the run over a fault of the environment.
	abort context.CancelCauseFunc
}

// Run parses the streams, applies the rules and finishes every object. The records are on the objects.
func (e *Engine) Run(ctx context.Context, host Host, streams []*manifest.Stream) ([]*manifest.Object, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{Engine: e, host: host, catalog: e.cluster.With(nil), abort: abort}
	r.mayHoldCRDs = slices.ContainsFunc(streams, func(s *manifest.Stream) bool { return s.Mentions(crdschema.CRDKind.Kind) })
	var found sync.Map
	// What depends on no other object is done at once, so that few values are in memory together.
	err := manifest.Parse(ctx, streams, func(o *manifest.Object) {
		standsAlone := r.standsAlone(o)
		if standsAlone {
			r.applyEach(r.rules, o)
		} else {
			r.hold(o)
		}
		if crd := crdschema.NewCRD(o); crd != nil {
			crd.InInput = !IsLocal(o)
			found.Store(o, crd)
		}
		if standsAlone {
			o.Finish()
		}
	})
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, stream := range streams {
		objects = append(objects, stream.Objects()...)
	}
	var crds []*crdschema.CRD
	for _, o := range objects {
		if crd, isCRD := found.Load(o); isCRD {
			crds = append(crds, crd.(*crdschema.CRD))
		}
	}
	r.catalog = e.cluster.With(crds)
	return objects, r.applyInStages(ctx, objects)
}

func (r *run) standsAlone(o *manifest.Object) bool {
	kind := o.Kind().GroupKind()
	// A warning of any rule may yet have to be written into the object.
	return !slices.Contains(r.rules, annotateWarnings) && (!r.mayHoldCRDs || server.IsBuiltin(o.Kind())) && !slices.ContainsFunc(r.rules, func(rule *Rule) bool {
		return rule.related && slices.Contains(rule.kinds, kind)
	})
}

// applyInStages runs the rules between two related ones in parallel.
func (r *run) applyInStages(ctx context.Context, objects []*manifest.Object) error {
	pending := slices.DeleteFunc(slices.Clone(objects), (*manifest.Object).Finished)
	byKind := map[schema.GroupKind][]*manifest.Object{}
	for _, o := range objects {
		if !isExempt(o) && !o.Dropped() {
			byKind[o.Kind().GroupKind()] = append(byKind[o.Kind().GroupKind()], o)
		}
	}
	for remaining := r.rules; len(remaining) > 0; {
		count := slices.IndexFunc(remaining, func(rule *Rule) bool { return rule.related })
		if count == 0 {
			r.applyRelated(ctx, remaining[0], objects, byKind)
			remaining = remaining[1:]
			continue
		}
		if count < 0 {
			count = len(remaining)
		}
		if err := parallel.Each(ctx, len(pending), func(i int) { r.applyEach(remaining[:count], pending[i]) }); err != nil {
			return err
		}
		remaining = remaining[count:]
	}
	return parallel.Each(ctx, len(pending), func(i int) { pending[i].Finish() })
}

func (r *run) applyEach(rules []*Rule, o *manifest.Object) {
	if isExempt(o) {
		return
	}
	c := &Context{Object: o, Settings: &r.settings, Host: r.host, run: r}
	for _, rule := range rules {
		if !rule.related {
			c.applyRule(rule)
		}
	}
}

func (r *run) applyRelated(ctx context.Context, rule *Rule, objects []*manifest.Object, byKind map[schema.GroupKind][]*manifest.Object) {
	index := newIndex(byKind)
	for _, o := range objects {
		if rule.covers(o.Kind().GroupKind()) && !isExempt(o) && ctx.Err() == nil {
			(&Context{Object: o, Settings: &r.settings, Host: r.host, Index: index, run: r}).applyRule(rule)
		}
	}
	for _, kind := range rule.kinds {
		byKind[kind] = slices.DeleteFunc(byKind[kind], (*manifest.Object).Dropped)
	}
}

func (c *Context) applyRule(rule *Rule) {
	o := c.Object
	if !rule.covers(o.Kind().GroupKind()) || o.Dropped() || rule.isDisabledOn(o) {
		return
	}
	c.rule = rule
	defer func() {
		if cause := recover(); cause != nil {
			if o.HoldsSecrets() {
				cause = fmt.Sprintf("%T", cause)
			}
			c.Report(manifest.Field{}, Error("the rule failed on this object: %.200v", cause).
				WayOut("This is a bug in preadmit; please report it. Until then, exempt the object with the annotation %s: %s.", disableKey, rule.ID))
		}
	}()
	rule.apply(c)
}
