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

// sharedKey is a key in a text that several apps may get their values from: a file, an ApplicationSet or a template of Applications.
type sharedKey struct {
	file, template string
	set            *manifest.Object
	key            string
}

func sharedKeyOf(a *app, given helm.GivenValues, key string) sharedKey {
	switch {
	case given.File != "" || a.IsRoot():
		return sharedKey{file: given.File, key: key}
	case a.IsGenerated() || a.Object.Template() == "":
		return sharedKey{set: a.Object, key: key}
	}
	return sharedKey{template: a.Object.Template(), key: key}
}

// judgeValues warns of the values that no chart reads. A key that many apps are given is of use if one of them reads it.
func (j *judged) judgeValues(ctx context.Context) error {
	all := slices.Concat(j.roots, j.apps)
	isRead := map[sharedKey]bool{}
	for _, a := range all {
		for _, s := range a.Sources {
			for _, given := range s.Values {
				for _, key := range given.Read {
					isRead[sharedKeyOf(a, given, key)] = true
				}
			}
		}
	}
	for _, a := range all {
		for _, s := range a.Sources {
			described, err := check.JudgeValues(ctx, j.pipeline, &s.Source, j.unreadValues(ctx, a, s, isRead))
			if err != nil {
				return err
			}
			a.values = append(a.values, described...)
		}
	}
	return nil
}

func (j *judged) unreadValues(ctx context.Context, a *app, s *argocd.Source, isRead map[sharedKey]bool) (found []deploy.UnreadValue) {
	for _, given := range s.Values {
		for _, unread := range given.Unread {
			if !isRead[sharedKeyOf(a, given, unread.Key.String())] {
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
