package plan

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// sharedKey is a key in a text that several apps may get their values from: a file, an ApplicationSet or a chart of Applications.
type sharedKey struct {
	file  string
	set   *manifest.Object
	chart *argocd.App
	key   string
}

func sharedKeyOf(a *app, given helm.GivenValues, key string) sharedKey {
	switch {
	case given.File != "" || a.IsRoot():
		return sharedKey{file: given.File, key: key}
	case a.IsGenerated() || a.Object.Template() == "":
		return sharedKey{set: a.Object, key: key}
	}
	return sharedKey{chart: a.Owner, key: key}
}

// keyUses counts the apps that are given each key.
type keyUses map[sharedKey]struct{ read, unread int }

func (uses keyUses) add(a *app, given helm.GivenValues) {
	for _, key := range given.Read {
		at := sharedKeyOf(a, given, key)
		use := uses[at]
		use.read++
		uses[at] = use
	}
	for _, unread := range given.Unread {
		at := sharedKeyOf(a, given, unread.Key.String())
		use := uses[at]
		use.unread++
		uses[at] = use
	}
}

// isMistake is false for a key that another app reads. A chart of Applications often hands all its settings to each
// of them, and may read those itself, so a key that it gives to several is no mistake either.
func (uses keyUses) isMistake(a *app, given helm.GivenValues, unread deploy.UnreadValue) bool {
	at := sharedKeyOf(a, given, unread.Key.String())
	isHandedToAll := at.chart != nil && uses[at].unread > 1
	return uses[at].read == 0 && !isHandedToAll
}

// judgeValues warns of the values that no chart reads, and of the slips in the files that a render reads.
func (j *judged) judgeValues(ctx context.Context) error {
	all, uses := slices.Concat(j.roots, j.apps), keyUses{}
	for _, a := range all {
		for _, s := range a.Sources {
			for _, given := range s.Values {
				uses.add(a, given)
			}
		}
	}
	for _, a := range all {
		for _, s := range a.Sources {
			described, err := check.JudgeValues(ctx, j.pipeline, &s.Source, j.unreadValues(ctx, a, s, uses))
			if err != nil {
				return err
			}
			slips, err := check.JudgeSlips(ctx, j.pipeline, &s.Source, j.top)
			if err != nil {
				return err
			}
			a.values = slices.Concat(a.values, slips, described)
		}
	}
	return nil
}

func (j *judged) unreadValues(ctx context.Context, a *app, s *argocd.Source, uses keyUses) (found []deploy.UnreadValue) {
	for _, given := range s.Values {
		for _, unread := range given.Unread {
			if uses.isMistake(a, given, unread) {
				unread.Position = j.placeOfValue(ctx, a, s, given, unread)
				found = append(found, unread)
			}
		}
	}
	return found
}

// placeOfValue points at the Application unless the value is in a file of the user's checkout.
func (j *judged) placeOfValue(
	ctx context.Context, a *app, s *argocd.Source, given helm.GivenValues, unread deploy.UnreadValue,
) finding.Position {
	if a.IsRoot() || (given.File != "" && paths.Within(j.top, given.File)) {
		return check.PlaceOfValue(&s.Source, given, unread)
	}
	block := s.Field.Key("helm")
	switch {
	case given.File != "":
		return a.Position(ctx, block.Key("valueFiles"))
	case unread.Position.Line == 0:
		return a.Position(ctx, block.Key("parameters"))
	}
	if _, isObject := block.Key("valuesObject").In(a.Application.Value); isObject {
		return a.Position(ctx, slices.Concat(block.Key("valuesObject"), unread.Key))
	}
	return a.Position(ctx, block.Key("values"))
}
