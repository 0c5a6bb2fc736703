package plan

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// suspect is something that was not judged, and that a changed file may feed.
type suspect struct {
	environment, name string
	// what names it, and says why it was not judged.
	what      string
	footprint argocd.Footprint
	// isCertain is false if the footprint is a guess, which then counts only for a file that no judged app uses.
	isCertain bool
	// redefinedAt is set if the change edits its own definition.
	redefinedAt *finding.Position
}

// isNoInput spares the search for an app that uses a file.
func isNoInput(file string) bool {
	isHidden := strings.HasPrefix(file, ".") || strings.HasPrefix(path.Base(file), ".")
	return isHidden || strings.EqualFold(path.Ext(file), ".md")
}

// claim sets the changed files aside that an environment's apps and sets are made from, in either revision.
func (g *gate) claim(ctx context.Context, c *comparison) {
	for _, a := range slices.Concat(c.after.roots, c.after.apps, c.before.apps) {
		if len(g.unclaimed) > 0 {
			g.unclaimed = slices.DeleteFunc(g.unclaimed, g.footprintOfApp(ctx, a).Has)
		}
	}
	for _, root := range c.before.roots {
		if len(g.unclaimed) > 0 && len(root.Sources) > 0 {
			g.unclaimed = slices.DeleteFunc(g.unclaimed, g.then.OfRoot(ctx, root.Sources[0].Source).Has)
		}
	}
	for _, set := range slices.Concat(c.after.Sets, c.before.Sets) {
		g.unclaimed = slices.DeleteFunc(g.unclaimed, argocd.OfGenerators(set.Object.Get("spec", "generators")).Has)
	}
}

// suspectSets is about those that generate only some of their apps here.
func (g *gate) suspectSets(ctx context.Context, c *comparison) {
	skips, _ := argocd.Globs("", c.after.settings.Repository.SkipApps) // The walk has compiled them.
	for _, set := range c.after.Sets {
		if set.Failure != nil || skips(set.Name) || (len(set.Gaps) == 0 && !set.MissesClusters) {
			continue
		}
		s := suspect{environment: c.after.name, name: set.Name, footprint: g.footprintOfSet(ctx, set)}
		reason := "it selects no declared cluster; list one under the environment's clusters in .preadmit.yaml"
		if len(set.Gaps) > 0 {
			reason = set.Gaps[0].Reason
			s.isCertain = !argocd.IsTemplate(manifest.Inline(pathsOf(templateOf(set).Sources())))
		}
		if len(set.Gaps) > 0 && set.IsEmpty && c.isRedefined(set) {
			s.redefinedAt = new(set.Position(ctx, nil))
		}
		s.what = fmt.Sprintf("the ApplicationSet %s, whose apps were not judged: %s. skipApps accepts that", set.Name, reason)
		g.suspects = append(g.suspects, s)
	}
}

func pathsOf(sources []manifest.Field) (all []any) {
	for _, source := range sources {
		for _, field := range source.Select("repoURL", "path", "targetRevision", "helm.valueFiles[]") {
			all = append(all, field.Value)
		}
	}
	return all
}

// suspectChildrenOf is for an app that does not render, and so hides the Applications that it holds.
func (g *gate) suspectChildrenOf(ctx context.Context, a *app, outcome *report.Outcome) {
	s := suspect{environment: outcome.Environment, name: outcome.Application}
	s.what = fmt.Sprintf("an app of %s, which does not render: %s", nameOf(outcome), outcome.Failures[0].Message)
	hidden, mayHaveMore := a.HiddenApps(ctx)
	for _, o := range hidden {
		sources := argoapi.Application{Field: o.Get()}.Sources()
		s.footprint = append(s.footprint, g.footprintOf(ctx, sources, g.inWorkingTree(ctx))...)
		s.footprint = append(s.footprint, g.footprintOfSet(ctx, argocd.Set{Origin: argocd.Origin{Object: o}})...)
	}
	if mayHaveMore {
		s.footprint = append(s.footprint, g.looksDeployed)
	}
	g.suspects = append(g.suspects, s)
}

// looksDeployed is true of a manifest, a kustomization and a file of values.
func (g *gate) looksDeployed(file string) bool {
	if !paths.HasManifestExtension(file) {
		return false
	}
	source, _ := paths.ReadRegular(filepath.Join(g.now.Top, file), g.now.MaxSize) // A file that is gone goes by its name.
	return bytes.Contains(source.Data, []byte("apiVersion")) || strings.Contains(file, "values") || strings.Contains(file, "kustomization")
}

// suspectMirrors is about apps that were read from another URL of what seems to be this repository.
func (g *gate) suspectMirrors(ctx context.Context, after *judged) {
	for _, repoURL := range after.Mirrors(g.store) {
		isMirrored := func(source manifest.Field) bool { return source.Get("repoURL").Text() == repoURL }
		for _, a := range after.apps {
			if footprint := g.footprintOf(ctx, a.Application.Sources(), isMirrored); footprint != nil && !a.IsSkipped {
				const what = "the app %s, which was read from %s; if that is this repository, add it to repoURLs in .preadmit.yaml"
				g.suspects = append(g.suspects, suspect{
					environment: after.name, name: a.Name, footprint: footprint, what: fmt.Sprintf(what, a.Name, redact.Address(repoURL)),
				})
			}
		}
	}
}

// conclude fails the run for each suspect that the change touches. It comes after all environments, since any may claim a file.
func (g *gate) conclude(isWanted func(environment, name string) bool, into *report.Report) {
	unused := slices.Clone(g.unclaimed)
	for _, s := range g.suspects {
		files, verb := g.unclaimed, "may feed"
		if s.isCertain {
			files, verb = g.changed, "feeds"
		}
		var failure finding.Failure
		switch i := slices.IndexFunc(files, s.footprint.Has); {
		case s.name != "" && !isWanted(s.environment, s.name):
			continue
		case i >= 0:
			failure.Position.File = paths.Display(filepath.Join(g.store.Root(), files[i]))
			failure.Message = "the change is not judged in full, since this file " + verb + " " + s.what
		case s.redefinedAt != nil:
			failure = finding.Failure{Position: *s.redefinedAt, Message: "the change is not judged in full, since it edits " + s.what}
		default:
			continue
		}
		unused = slices.DeleteFunc(unused, s.footprint.Has)
		into.Apps = append(into.Apps, report.Outcome{
			Origin:      report.Origin{Path: failure.Position.File, Kind: unrenderedKind},
			Application: s.name, Environment: s.environment, Failures: []finding.Failure{failure},
		})
	}
	g.unclaimed = unused
}
