package argocd

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var syncOptions = &rule.Rule{
	ID:       "argocd/sync-options",
	Summary:  "A sync option must be spelled as Argo CD knows it.",
	Reason:   "Argo CD compares each option letter for letter, and silently ignores any other. A misspelled Prune=false protects nothing.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/sync-options.md",
	WayOut:   "Correct the option; letter case matters, and no space belongs around the equals sign.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Alone, deploy.Root, deploy.Managed, deploy.Definitions},
	Run: func(pass *rule.Pass) {
		role, kind := pass.App.Role, pass.Object.Kind().GroupKind()
		if annotation := pass.Object.Annotation(argosync.OptionsAnnotation); annotation != "" && role != deploy.Definitions {
			for _, option := range config.SplitList(annotation) {
				judgeOption(pass, pass.Get("metadata", "annotations", argosync.OptionsAnnotation), option)
			}
		}
		if kind == argoapi.ApplicationKind && (role == deploy.Alone || role == deploy.Definitions) {
			for _, option := range applicationOf(pass.Object).SyncOptions().Items() {
				judgeOption(pass, option, option.Text())
			}
		}
	},
}

func knownOptions() []string {
	options := []string{"Prune=confirm", "Delete=confirm"}
	for _, policy := range []string{"foreground", "background", "orphan"} {
		options = append(options, "PrunePropagationPolicy="+policy)
	}
	for _, name := range []string{
		"ApplyOutOfSyncOnly", "ClientSideApplyMigration", "CreateNamespace", "Delete", "FailOnSharedResource", "Force", "Prune", "PruneLast",
		"Replace", "RespectIgnoreDifferences", "ServerSideApply", "SkipDryRunOnMissingResource", "Validate",
	} {
		options = append(options, name+"=true", name+"=false")
	}
	return options
}

func judgeOption(pass *rule.Pass, at manifest.Field, option string) {
	known := knownOptions()
	if option == "" || slices.Contains(known, option) || manifest.MayBePlaceholder(option) {
		return
	}
	if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, strings.ReplaceAll(option, " ", "")) }); i >= 0 {
		pass.Report(at, rule.Warning("Argo CD ignores the sync option %q; did you mean %q?", option, known[i]))
		return
	}
	pass.Report(at, rule.Warning("Argo CD ignores the sync option %q%s", option, suggest.Hint(option, known)))
}
