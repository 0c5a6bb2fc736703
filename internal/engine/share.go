package engine

import (
	"context"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
)

// shareCRDs makes the CRDs of each edited app the schemas by which the others are judged. It edits nothing.
func shareCRDs(ctx context.Context, runs []*Run) error {
	if len(runs) < 2 {
		return nil
	}
	var all []*schema.CRD
	installed := map[kschema.GroupKind]bool{}
	for _, r := range runs {
		for _, crd := range r.ownCRDs {
			all = append(all, crd)
			installed[crd.Kind] = true
		}
	}
	after := map[*state.Cluster]*state.Cluster{}
	for _, r := range runs {
		if after[r.before] == nil {
			after[r.before] = r.before.With(all)
		}
		r.scope.Cluster = after[r.before]
		foreign := slices.DeleteFunc(slices.Clone(r.subjects), func(s *rule.Subject) bool {
			kind := s.Object.Kind().GroupKind()
			return !installed[kind] || slices.ContainsFunc(r.ownCRDs, func(own *schema.CRD) bool { return own.Kind == kind })
		})
		if err := r.each(ctx, foreign, r.rejudge); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) rejudge(s *rule.Subject) {
	s.Rejudge()
	for _, selected := range slices.Concat(r.phases[rule.Repair], r.phases[rule.Store]) {
		if selected.ReadsSchema {
			s.Run(selected, alone)
		}
	}
}
