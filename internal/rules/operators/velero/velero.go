// Package velero holds the rules for Velero's Schedules and Backups.
package velero

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "velero", Examples: examples, Rules: []*rule.Rule{backup, namespaces, trackingLabel, links}}

const (
	upstream = "Velero 1.18.1"
	source   = "https://github.com/vmware-tanzu/velero/blob/v1.18.1/"
	apiGroup = "velero.io"

	// backups are where a Backup and a Schedule have a backup's settings.
	backups = "spec spec.template"
)

var (
	backupKinds     = checks.KindsOf(apiGroup, "Schedule", "Backup")
	storageLocation = schema.GroupKind{Group: apiGroup, Kind: "BackupStorageLocation"}
)

var backup = &rule.Rule{
	ID:      "velero/backup",
	Summary: "A Schedule or Backup must pass Velero's own validation.",
	Reason: "No webhook checks them, so the app is Synced while no backup is taken. Velero fails a schedule that does not parse, a ttl in " +
		"days, both kinds of label selector, old and new resource filters together, and a name that is both included and excluded.",
	Upstream: upstream,
	Link:     source + "pkg/controller/backup_controller.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    backupKinds,
	Run: checks.Conditions{Below: backups, Outcome: checks.Fails("no backup is taken"), Rows: []checks.Condition{
		{At: "schedule", Valid: checks.IsCron(checks.CronFields | cron.Descriptor)},
		{At: "ttl csiSnapshotTimeout itemOperationTimeout", Valid: checks.IsDuration, WayOut: "Give the time in hours, as in 720h."},
		{AtMostOne: "labelSelector orLabelSelectors"},
		{If: "includedResources", Forbids: scopedFilters},
		{If: "!includedResources excludedResources", Forbids: scopedFilters},
		{If: "!includedResources !excludedResources includeClusterResources=true|false", Forbids: scopedFilters},
		{Check: checkLists},
	}}.Run,
}

const scopedFilters = "includedClusterScopedResources excludedClusterScopedResources includedNamespaceScopedResources " +
	"excludedNamespaceScopedResources"

func checkLists(settings manifest.Field, found *checks.Violations) {
	for _, list := range []string{"Namespaces", "Resources"} {
		included := settings.Get("included" + list)
		if names := included.Texts(); slices.Contains(names, "*") && slices.ContainsFunc(names, func(name string) bool { return name != "*" }) {
			found.Add(included, "* stands beside other names")
		}
		for _, excluded := range settings.Get("excluded" + list).Items() {
			if excluded.Text() != "" && slices.Contains(included.Texts(), excluded.Text()) {
				found.Add(excluded, "%q is both included and excluded", excluded.Text())
			}
		}
	}
}

var namespaces = &rule.Rule{
	ID:      "velero/namespaces",
	Summary: "Warns of a backup of a namespace that nothing goes to, and of a Schedule outside Velero's own namespace.",
	Reason: "A backup of a namespace that does not exist holds nothing. It is reported if the name is an app's, is a typo of a namespace, " +
		"or is one that the change empties. Velero reads Schedules only in the namespace that has its BackupStorageLocations.",
	Upstream: upstream,
	Link:     source + "pkg/backup/item_collector.go",
	WayOut:   "Name the namespace that the app deploys to.",
	Phase:    rule.Judge,
	Kinds:    backupKinds,
	Reads:    []schema.GroupKind{storageLocation, inventory.Namespace},
	Run:      checkNamespaces,
}

func checkNamespaces(pass *rule.Pass) {
	home := pass.Object.LiveNamespace()
	locations := pass.Objects.OfKind(storageLocation)
	if len(locations) > 0 && len(pass.Objects.MayBeIn(storageLocation, home)) == 0 && !checks.IsHidden(pass, inventory.Key{Namespace: home}) {
		elsewhere := locations[0].LiveNamespace()
		checks.Report(pass, pass.Get("metadata", "namespace"), rule.Warning("Velero's storage locations are in %q, so unless another Velero "+
			"runs in %q, no backup is taken", elsewhere, home).WayOut("Move it to Velero's namespace."), elsewhere, home)
	}
	known := inventory.Memo(pass.Objects, "namespaces in use", func() places { return placesOf(pass) })
	for _, at := range pass.Get().Select("spec.includedNamespaces[]", "spec.template.includedNamespaces[]") {
		name := at.Text()
		if name == "" || known.isNamespace[name] || strings.ContainsAny(name, "*?[") ||
			checks.Live(pass, inventory.Namespace).LookUpAnywhere(inventory.Namespace, name) != nil {
			continue
		}
		if sign := known.signAgainst(pass, name); sign != "" {
			checks.Report(pass, at, rule.Warning("nothing goes to the namespace %q (%s), so unless it is filled by other means the backup "+
				"holds nothing of it", name, sign))
		}
	}
}

// places has the namespaces that anything goes to, and the destination of each app by its name.
type places struct {
	isNamespace  map[string]bool
	destinations map[string]string
}

func placesOf(pass *rule.Pass) places {
	known := places{map[string]bool{"default": true, "kube-system": true}, map[string]string{}}
	for o := range pass.Objects.All() {
		known.isNamespace[o.LiveNamespace()] = true
		if scope := pass.ScopeOf(o); scope != nil {
			known.destinations[scope.App.Name] = scope.Settings.Namespace
		}
	}
	for _, o := range pass.Objects.OfKind(inventory.Namespace) {
		known.isNamespace[o.Name()] = true
	}
	for _, unseen := range pass.Unseen {
		known.isNamespace[unseen.Namespace], known.isNamespace[unseen.App] = true, true
	}
	return known
}

func (p places) signAgainst(pass *rule.Pass, name string) string {
	if destination := p.destinations[name]; destination != "" {
		return fmt.Sprintf("the app of that name deploys to %q", destination)
	}
	for _, namespace := range slices.Sorted(maps.Keys(p.isNamespace)) {
		if inventory.IsTypo(name, namespace) {
			return fmt.Sprintf("there is %q", namespace)
		}
	}
	for _, old := range pass.Base.Objects().AllIn(name) {
		if inventory.IsWorkload(old) && !checks.MayBeUnseen(pass, old) {
			return "the change takes away what did"
		}
	}
	return ""
}

var trackingLabel = &rule.Rule{
	ID:      "velero/tracking-label",
	Summary: "In plan, warns that Velero copies Argo CD's tracking label to a Schedule's Backups, which Argo CD then prunes.",
	Reason: "Where Argo CD tracks by label, it takes each Backup for the app's own, shows the app OutOfSync, and prunes the Backup even " +
		"while it runs. The rule is silent if the template has labels of its own, the Backups have an owner, or Argo CD excludes the kind.",
	Upstream: upstream,
	Link:     source + "pkg/builder/backup_builder.go",
	WayOut:   "Give the template labels of its own under metadata, or set application.resourceTrackingMethod to annotation in argocd-cm.",
	Phase:    rule.Judge,
	Kinds:    checks.KindsOf(apiGroup, "Schedule"),
	Roles:    []deploy.Role{deploy.Managed},
	Run: func(pass *rule.Pass) {
		label, spec := checks.PruningLabel(pass, schema.GroupKind{Group: apiGroup, Kind: "Backup"}), pass.Get("spec")
		// Velero copies the annotations too.
		isKept := strings.Contains(pass.Object.Annotation("argocd.argoproj.io/sync-options"), "Prune=false") || pass.Apply().IsHook
		if own := spec.Get("template", "metadata", "labels"); label != "" && !isKept && !own.IsSet() &&
			!spec.Get("useOwnerReferencesInBackup").IsTrue() {
			pass.Report(own, rule.Warning("Velero copies the tracking label %s to each Backup, so Argo CD prunes them", label))
		}
	},
}

var links = checks.LinkRule(rule.Rule{
	ID:       "velero/references",
	Summary:  "Warns of a storage location, or its Secret or key, that Velero will not find.",
	Reason:   "Each backup then fails its validation, and only its own status says so.",
	Upstream: upstream,
	Link:     source + "pkg/controller/backup_controller.go",
	Kinds:    append(slices.Clip(backupKinds), storageLocation),
},
	checks.Link{At: checks.Each(backups, "storageLocation"), To: storageLocation, Then: "no backup is taken"},
	checks.Link{At: "spec.credential", To: inventory.Secret, Then: "no backup is taken"},
)
