package plan

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// notices returns what a reviewer should know of the change besides its findings. isComplete says that the run left no app out.
func (g *gate) notices(apps []report.Outcome, ownFiles []string, isComplete bool) (lines []string) {
	isOwn := func(file string) bool {
		isOrHolds := func(own string) bool { return file == own || strings.HasPrefix(file, own+"/") }
		return path.Base(file) == config.DefaultFile || slices.ContainsFunc(ownFiles, isOrHolds)
	}
	if edited := those(g.changed, isOwn); len(edited) > 0 {
		lines = append(lines, "this change edits what preadmit checks or accepts, in "+rule.InWords(edited))
	}
	if exempted := exemptedIn(apps); len(exempted) > 0 {
		lines = append(lines, "this change edits which rules apply to "+rule.InWords(exempted))
	}
	isManifest := func(file string) bool { return paths.HasManifestExtension(file) && !isOwn(file) }
	if unused := those(g.unclaimed, isManifest); len(unused) > 0 && isComplete {
		lines = append(lines, "no app that was found uses "+rule.InWords(unused))
	}
	return lines
}

func those(files []string, test func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !test(file) })
}

// exemptedIn names the objects that gain one of preadmit's annotations, or in which one changes.
func exemptedIn(apps []report.Outcome) (names []string) {
	const prefix = "preadmit.dev/"
	ownOf := func(text []byte) map[string]string {
		if !bytes.Contains(text, []byte(prefix)) {
			return nil
		}
		object, err := manifest.ReadMap(manifest.Source{Data: text})
		if err != nil {
			return nil
		}
		annotations := object.Get("metadata", "annotations").TextMap()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
		return annotations
	}
	for _, a := range apps {
		for _, change := range a.Changes {
			name, now := change.String(), ownOf(change.After)
			if len(now) > 0 && !maps.Equal(ownOf(change.Before), now) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// fromTop spells files from the top of the checkout, as Git does.
func fromTop(top string, files []string) (respelled []string) {
	for _, file := range files {
		if file != "" {
			respelled = append(respelled, paths.FromTop(top, file))
		}
	}
	return respelled
}
