package plan

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report"
)

// softenClashes makes a warning of each error that holds only if roots belong together which plan has merely guessed to.
// The outcomes are in the order of [judged.describe].
func (j *judged) softenClashes(outcomes []report.Outcome) {
	for i, a := range j.apps {
		for _, o := range outcomes[i].Objects {
			for k, record := range o.Records {
				if j.isGuessed && record.Severity == finding.Error && j.followsFromOtherRoot(a, record) {
					o.Records[k].Severity = finding.Warning
					o.Records[k].Message += " (if both roots are applied to one Argo CD, which is a guess)"
				}
			}
		}
	}
}

func (j *judged) followsFromOtherRoot(a *app, record finding.Record) bool {
	return (record.Has(finding.IsClash) && j.meetsOtherRoot(a)) || (record.Has(finding.IsOfProject) && j.hasProjectOfOtherRoot(a))
}

// hasProjectOfOtherRoot is false for a root that only sets Argo CD up, which can belong nowhere else.
func (j *judged) hasProjectOfOtherRoot(a *app) bool {
	at := place{a.Home.Server, argoapi.ProjectKind, j.ArgoCDs[a.Home.Server].Namespace, a.Application.Project()}
	return slices.ContainsFunc(j.copies[at], func(project owned) bool {
		root := rootOf(project.app.App)
		isOfThatRoot := func(other *app) bool { return rootOf(other.App) == root && other != project.app }
		return root != rootOf(a.App) && slices.ContainsFunc(j.apps, isOfThatRoot)
	})
}

// meetsOtherRoot reports whether an app shares its name or an object with one that another root leads to.
func (j *judged) meetsOtherRoot(a *app) bool {
	isOfOtherRoot := func(other *app) bool { return rootOf(other.App) != rootOf(a.App) }
	if slices.ContainsFunc(j.apps, func(other *app) bool { return other.Name == a.Name && isOfOtherRoot(other) }) {
		return true
	}
	for _, o := range a.objects() {
		if slices.ContainsFunc(j.copies[a.placeOf(o)], func(other owned) bool { return isOfOtherRoot(other.app) }) {
			return true
		}
	}
	return false
}

func rootOf(a *argocd.App) (root string) {
	root = a.Name
	for at := range a.Ancestry() {
		root = at.Owner.Name
	}
	return root
}
