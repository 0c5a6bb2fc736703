// Package engine takes objects through the phases of the selected rules. It reads and writes nothing.
package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Edit takes the app's objects, in the order of the input, through the editing phases that [Run.Receive] has left.
func (r *Run) Edit(ctx context.Context, objects []*manifest.Object) error {
	waiting := r.gather(objects)
	if err := r.each(ctx, waiting, func(s *rule.Subject) { r.apply(s, inventory.Inventory{}, rule.Repair, rule.Adjust) }); err != nil {
		return err
	}
	// One object at a time, since an edit to one may decide the edit to the next.
	for _, related := range r.phases[rule.Relate] {
		others := inventory.New(objectsOf(waiting))
		for _, s := range waiting {
			if ctx.Err() == nil {
				applyRule(related, s, others)
			}
		}
	}
	return r.each(ctx, waiting, func(s *rule.Subject) {
		// An edited object also holds its parse tree, which costs more to keep than its value costs to read again.
		if r.apply(s, inventory.Inventory{}, rule.Store); s.Object.Changed() && len(r.phases[rule.Annotate]) == 0 {
			s.Free()
		}
	})
}

// Judge reports on the edited objects of apps that go to one cluster. Each app has its own rules, and sees all objects.
func Judge(ctx context.Context, runs ...*Run) error {
	var objects []*manifest.Object
	scopes := map[*manifest.Object]*rule.Scope{}
	for _, r := range runs {
		objects = append(objects, objectsOf(r.subjects)...)
		if len(runs) > 1 {
			for _, s := range r.subjects {
				scopes[s.Object] = s.Scope
			}
			r.scope.ScopeOf = func(o *manifest.Object) *rule.Scope { return scopes[o] }
		}
	}
	all := inventory.New(objects)
	for _, r := range runs {
		err := r.each(ctx, r.subjects, func(s *rule.Subject) {
			r.apply(s, all, rule.Judge)
			s.ReportUnmade(all)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Annotate runs the last phase, after [Judge]. It masks the records first, since that phase copies them.
func (r *Run) Annotate(ctx context.Context) error {
	if err := r.maskRecords(ctx); err != nil {
		return err
	}
	return r.each(ctx, r.subjects, func(s *rule.Subject) { r.apply(s, inventory.Inventory{}, rule.Annotate) })
}

// Free writes every object's text and lets go of its value. Judging reads a value again if it needs it.
func (r *Run) Free(ctx context.Context) error { return r.each(ctx, r.subjects, (*rule.Subject).Free) }

func (r *Run) each(ctx context.Context, subjects []*rule.Subject, work func(*rule.Subject)) error {
	err := parallel.Each(ctx, len(subjects), func(i int) {
		if r.Err() == nil {
			work(subjects[i])
		}
	})
	if err != nil {
		return err
	}
	return r.Err()
}

func (r *Run) apply(s *rule.Subject, others inventory.Inventory, phases ...rule.Phase) {
	for _, phase := range phases {
		for _, selected := range r.phases[phase] {
			applyRule(selected, s, others)
		}
	}
}

func applyRule(r *rule.Rule, s *rule.Subject, others inventory.Inventory) {
	o, kind := s.Object, s.Object.Kind().GroupKind()
	if !r.Covers(kind) || o.Dropped() || r.IsDisabledOn(o) {
		return
	}
	pass := &rule.Pass{Subject: s, Rule: r, Objects: others.Only(kind, r.Reads)}
	defer func() {
		if cause := recover(); cause != nil {
			if o.HoldsSecrets() {
				cause = fmt.Sprintf("%T", cause)
			}
			pass.Report(manifest.Field{}, rule.Error("the rule failed on this object: %.200v", cause).
				WayOut("This is a bug in preadmit; please report it. Until then, exempt the object with the annotation %s: %s.", rule.DisableAnnotation, r.ID))
		}
	}()
	r.Run(pass)
}

func objectsOf(subjects []*rule.Subject) []*manifest.Object {
	objects := slices.Grow([]*manifest.Object(nil), len(subjects))
	for _, s := range subjects {
		objects = append(objects, s.Object)
	}
	return objects
}
