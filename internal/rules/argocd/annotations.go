package argocd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var syncAnnotations = &rule.Rule{
	ID:      "argocd/sync-annotations",
	Summary: "Warns of a hook, deletion policy or wave that Argo CD cannot read.",
	Reason: "Argo CD says nothing of them. An object whose only hook type is unknown is never applied, an unknown deletion policy is " +
		"skipped, and a wave that is no integer counts as 0. The names are case-sensitive. A misspelled key of these annotations is reported " +
		"too.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/sync/hook/hook.go",
	WayOut:   "Correct the annotation.",
	// It only reports, but in the phase Judge every object would have to be parsed again.
	Phase: rule.Store,
	Run:   checkSyncAnnotations,
}

// listAnnotations gives the words that each annotation may list.
var listAnnotations = map[string][]string{
	argosync.HookAnnotation:             {"PreSync", "Sync", "PostSync", "SyncFail", "Skip", "PreDelete", "PostDelete"},
	argosync.DeletePolicyAnnotation:     {"HookSucceeded", "HookFailed", "BeforeHookCreation"},
	argosync.HelmDeletePolicyAnnotation: {"hook-succeeded", "hook-failed", "before-hook-creation"},
	argosync.HelmHookAnnotation: {
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "pre-rollback", "post-rollback",
		"test", "test-success", "test-failure", "crd-install",
	},
}

var orderAnnotations = []string{argosync.WaveAnnotation, argosync.HookAnnotation, argosync.DeletePolicyAnnotation}

func checkSyncAnnotations(pass *rule.Pass) {
	annotations := pass.Get("metadata", "annotations")
	var keys []string
	for key := range annotations.Map() {
		if strings.HasPrefix(key, "argo") || strings.HasPrefix(key, argosync.HelmHookAnnotation) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		switch at := annotations.Get(key); {
		case listAnnotations[key] != nil:
			checkWords(pass, at, listAnnotations[key])
		case key == argosync.WaveAnnotation || key == argosync.HelmWeightAnnotation:
			checkWave(pass, at)
		default:
			i := slices.IndexFunc(orderAnnotations, func(known string) bool { return inventory.IsTypo(key, known) })
			if i >= 0 && !annotations.Get(orderAnnotations[i]).Exists {
				pass.Report(at, rule.Warning("Argo CD does not read this annotation; did you mean %q?", orderAnnotations[i]))
			}
		}
	}
}

func checkWave(pass *rule.Pass, at manifest.Field) {
	if _, err := strconv.Atoi(at.Text()); err != nil && at.Text() != "" {
		wave := pass.Schedule(pass.Object).Step.Wave
		checks.Report(pass, at, rule.Warning("%.40q is no integer, so Argo CD applies the object in wave %d", at.Text(), wave))
	}
}

func checkWords(pass *rule.Pass, at manifest.Field, known []string) {
	for _, word := range config.SplitList(at.Text()) {
		if slices.Contains(known, word) {
			continue
		}
		outcome := "skips it"
		if strings.HasSuffix(at.Key(), "/hook") && !pass.Schedule(pass.Object).IsApplied {
			outcome = "never applies the object"
		}
		checks.Report(pass, at, rule.Warning("Argo CD does not know %.40q, and %s%s", word, outcome, suggest.Hint(word, known)).
			WayOut("Write one or more of %s.", strings.Join(known, ", ")))
	}
}
