// Package engine takes objects through the phases of the selected rules. It reads and writes nothing.
//
// Each app has one [Run]. [Run.Receive] takes objects while they are parsed, and [Run.Edit] ends the editing phases.
// [Judge] then takes all the runs of one cluster, and [Run.Annotate] comes last.
package engine

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// alone is for the phases in which a rule sees no other object.
var alone inventory.Inventory

// Edit takes the app's objects, in the order of the input, through the editing phases that [Run.Receive] has left.
func (r *Run) Edit(ctx context.Context, objects []*manifest.Object) error {
	waiting := r.gather(objects)
	if err := r.each(ctx, waiting, func(s *rule.Subject) { r.apply(s, alone, rule.Repair, rule.Adjust) }); err != nil {
		return err
	}
	// One object at a time, since an edit to one may decide the edit to the next.
	for _, related := range r.phases[rule.Relate] {
		others := inventory.New(objectsOf(waiting))
		for _, s := range waiting {
			if ctx.Err() == nil {
				s.Run(related, others)
			}
		}
	}
	return r.each(ctx, waiting, func(s *rule.Subject) {
		r.apply(s, alone, rule.Store)
		// Writing an edited object takes its parse tree, which costs too much to keep.
		if s.Object.Changed() && len(r.phases[rule.Annotate]) == 0 {
			s.Free()
		}
		s.Object.ForgetPositions()
	})
}

// Judge reports on the edited objects of apps that go to one cluster. Each app has its own rules, and sees all objects.
func Judge(ctx context.Context, runs ...*Run) error {
	if err := shareCRDs(ctx, runs); err != nil {
		return err
	}
	var objects []*manifest.Object
	scopes := map[*manifest.Object]*rule.Scope{}
	for _, r := range runs {
		r.scope.OwnObjects = slices.DeleteFunc(objectsOf(r.subjects), (*manifest.Object).Dropped)
		objects = append(objects, r.scope.OwnObjects...)
		if len(runs) > 1 {
			for _, s := range r.subjects {
				scopes[s.Object] = s.Scope
			}
			r.scope.Scopes = scopes
		}
	}
	all := inventory.New(objects)
	for _, r := range runs {
		err := r.each(ctx, r.subjects, func(s *rule.Subject) {
			others := all.Noting(s.Cursor)
			r.apply(s, others, rule.Judge)
			s.Conclude(others)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Annotate runs the last phase, after [Judge]. That phase copies the records, so they are masked first.
func (r *Run) Annotate(ctx context.Context) error {
	// Only the app's own Secrets count, so that an annotation is the same wherever the app is rendered.
	masker := r.Secrets.Masker()
	return r.each(ctx, r.subjects, func(s *rule.Subject) {
		for i := range s.Object.Records {
			s.Object.Records[i].Mask(masker)
		}
		r.apply(s, alone, rule.Annotate)
	})
}

// Free writes every object's text and lets go of its value. Judging reads a value again if it needs it.
func (r *Run) Free(ctx context.Context) error { return r.each(ctx, r.subjects, (*rule.Subject).Free) }

// each does nothing for a run of [Judged].
func (r *Run) each(ctx context.Context, subjects []*rule.Subject, work func(*rule.Subject)) error {
	if r.isJudged {
		return nil
	}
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
			s.Run(selected, others)
		}
	}
}

func objectsOf(subjects []*rule.Subject) []*manifest.Object {
	objects := slices.Grow([]*manifest.Object(nil), len(subjects))
	for _, s := range subjects {
		objects = append(objects, s.Object)
	}
	return objects
}
