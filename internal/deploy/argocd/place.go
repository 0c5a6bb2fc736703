package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Locator is not safe for concurrent use.
func (s *Source) Locator() *input.Locator {
	if s.locator == nil {
		s.locator = s.Source.Locator()
	}
	return s.locator
}

// Position returns where the user wrote a field of the Application.
func (d *Definition) Position(ctx context.Context, field manifest.Path) finding.Position {
	if d.IsGenerated() {
		field = slices.Concat(manifest.Keys("spec", "template"), field)
	}
	return d.Origin.Position(ctx, field)
}

// Position returns where the user wrote a field of the object. For a source that is not in the working tree,
// that is the source's entry in its Application, and the template names the rest.
func (o Origin) Position(ctx context.Context, field manifest.Path) finding.Position {
	s := o.Owner.SourceOf(o.Object)
	return o.Owner.Place(ctx, s, s.Locator().Field(ctx, o.Object, field))
}

// Place turns a position in one of the app's sources into one in the user's files.
func (a *App) Place(ctx context.Context, s *Source, at finding.Position) finding.Position {
	if s.IsLocal {
		return at
	}
	position := a.Position(ctx, s.Field)
	position.Template = cmp.Or(at.Template, s.Respell(finding.Position{File: at.File, Line: at.Line}.String()))
	return position
}

// Respell takes the cache's folder out of a text about a source that was downloaded.
func (s *Source) Respell(text string) string {
	if s.IsLocal {
		return text
	}
	// A relative spelling may end in the absolute one, so the longer goes first.
	spellings := []string{s.top, paths.Display(s.top)}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	return strings.NewReplacer(spellings[0], s.Label, spellings[1], s.Label).Replace(text)
}
