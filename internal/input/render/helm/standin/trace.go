package standin

import (
	"bytes"
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Trace returns the fields of a render that the called functions reach.
//
// It renders again with all of them fixed, which gives the fields and their fixed values. If there are several,
// it then fixes one more at a time: a field that changes with that step comes from that function.
func Trace(ctx context.Context, first []byte, called []string, render func(fixed []string) ([]byte, error)) manifest.Unstable {
	if len(called) == 0 {
		return nil
	}
	// A chart may fail on equal draws. Nothing is known of its fields then.
	compare := func(fixed []string) manifest.Unstable {
		other, err := render(fixed)
		if err != nil {
			return nil
		}
		return manifest.CompareRenders(ctx, first, other)
	}
	unstable := compare(called)
	var before manifest.Unstable
	for i := 0; i < len(called) && len(unstable) > 0; i++ {
		after := unstable
		if i < len(called)-1 {
			after = compare(called[:i+1])
		}
		for ref, fields := range unstable {
			for j, field := range fields {
				if !bytes.Equal(valueIn(before, ref, field.Path), valueIn(after, ref, field.Path)) {
					fields[j].Functions = append(fields[j].Functions, called[i])
				}
			}
		}
		before = after
	}
	return unstable
}

// valueIn returns nil for a field that is as in the first render.
func valueIn(step manifest.Unstable, ref finding.Ref, path manifest.Path) []byte {
	for _, field := range step[ref] {
		if slices.Equal(field.Path, path) {
			return field.Fixed
		}
	}
	return nil
}
