package engine

import (
	"context"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

// maskRecords knows only the app's own Secrets, so that an annotation is the same wherever the app is rendered.
func (r *Run) maskRecords(ctx context.Context) error {
	masker := r.Secrets.Masker()
	return r.each(ctx, r.subjects, func(s *rule.Subject) {
		for i := range s.Object.Records {
			s.Object.Records[i].Mask(masker)
		}
	})
}
