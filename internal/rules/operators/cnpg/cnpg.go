// Package cnpg holds the rules for CloudNativePG.
package cnpg

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "cnpg", Examples: examples, Rules: []*rule.Rule{cluster, backup, links}}

const (
	upstream = "CloudNativePG 1.30.0"
	source   = "https://github.com/cloudnative-pg/cloudnative-pg/blob/v1.30.0/"
)

func kinds(names ...string) []schema.GroupKind {
	return checks.KindsOf(inventory.PostgresCluster.Group, names...)
}

var (
	refused      = checks.Refused("CloudNativePG")
	mayBeRefused = checks.MayBeRefused("CloudNativePG")
)

var cluster = &rule.Rule{
	ID:      "cnpg/cluster",
	Summary: "A Cluster or Pooler must be one that CloudNativePG's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: storage with no size, an image tag that is no version, a parameter or variable that " +
		"the operator owns, more synchronous replicas than there are, a source that is not among externalClusters, and others. As an update " +
		"it refuses a smaller volume, an older major version, another postgresUID, and dropping walStorage.",
	Upstream: upstream,
	Link:     source + "internal/webhook/v1/cluster_webhook.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    kinds("Cluster", "Pooler"),
	Run: func(pass *rule.Pass) {
		switch {
		case pass.Object.Annotation("cnpg.io/validation") == "disabled":
		case pass.Object.Kind().Kind == "Pooler":
			poolerConditions.Run(pass)
		default:
			nameConditions.Run(pass)
			clusterConditions.Run(pass)
			checkUpdate(pass)
		}
	},
}

var nameConditions = checks.Conditions{Below: "metadata.name", Outcome: refused, Rows: []checks.Condition{{Valid: isClusterName}}}

var clusterConditions = checks.Conditions{Outcome: refused, Rows: []checks.Condition{
	{Needs: "storage", Keeps: "postgresUID postgresGID"},
	{At: "storage walStorage tablespaces[].storage", AnyOf: "size pvcTemplate.resources.requests.storage"},
	{At: "storage walStorage", Grows: "size pvcTemplate.resources.requests.storage", WayOut: "Keep the size, or restore into a new Cluster."},
	{At: "storage.size walStorage.size tablespaces[].storage.size", Valid: isSize},
	{At: "imageName", Valid: hasVersionTag, WayOut: "Use a tag that starts with PostgreSQL's version, as 17.5 does."},
	{At: "bootstrap", AtMostOne: "initdb recovery pg_basebackup"},
	{At: "bootstrap.recovery.recoveryTarget", AtMostOne: "targetImmediate targetLSN targetName targetXID targetTime"},
	{At: "bootstrap.initdb.import", If: "type=microservice", Needs: "databases", Forbids: "roles"},
	{Names: "bootstrap.recovery.source bootstrap.pg_basebackup.source", Among: "externalClusters[].name"},
	{Names: "replica.source replica.primary replica.self", Among: "externalClusters[].name"},
	{Unique: "externalClusters[].name managed.roles[].name tablespaces[].name"},
	{At: "externalClusters[]", AnyOf: "connectionParameters barmanObjectStore plugin"},
	{At: "certificates", If: "serverTLSSecret", Needs: "serverCASecret", Forbids: "serverAltDNSNames"},
	{At: "certificates", If: "replicationTLSSecret", Needs: "clientCASecret"},
	{Order: "maxSyncReplicas < instances"},
	{Order: "minSyncReplicas <= maxSyncReplicas"},
	{
		If:    "!postgresql.synchronous.standbyNamesPre !postgresql.synchronous.standbyNamesPost",
		Order: "postgresql.synchronous.number < instances",
	},
	{If: "instances=1 primaryUpdateStrategy=supervised", Says: "a single instance has the update strategy supervised"},
	{At: "resources", Order: "requests.cpu <= limits.cpu"},
	{At: "resources", Order: "requests.memory <= limits.memory"},
	{Check: checkSharedBuffers},
	{At: "postgresql.parameters", Check: checkParameters},
	{At: "env[].name", Valid: isOwnVariable},
	{At: "managed.roles[].name", Valid: isOwnRole},
	{At: "managed.roles[]", AtMostOne: "passwordSecret disablePassword"},
	{At: "managed.services", If: "disabledDefaultServices[]=rw", Says: "the rw Service is disabled"},
	{At: "backup.barmanObjectStore", OneOf: "s3Credentials azureCredentials googleCredentials"},
}}

var poolerConditions = checks.Conditions{Below: "spec.pgbouncer", Outcome: refused, Rows: []checks.Condition{
	{If: "authQuerySecret.name", Needs: "authQuery"},
	{If: "authQuery", AnyOf: "authQuerySecret.name serverTLSSecret.name"},
}}

func isClusterName(name string) string {
	const longest = 50
	if len(name) > longest || len(validation.IsDNS1035Label(name)) > 0 {
		return "the name is not a DNS label of at most 50 characters that starts with a letter"
	}
	return ""
}

func isSize(text string) string {
	if _, isValid := checks.Amount(text); !isValid && !strings.ContainsAny(text, "eE") {
		return fmt.Sprintf("%q is not a quantity such as 10Gi", text)
	}
	return ""
}

// majorOf returns the number with which an image's tag starts, or 0.
func majorOf(image string) int {
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	_, tag, _ := strings.Cut(name, ":")
	major, _ := strconv.Atoi(strings.TrimSuffix(tag, strings.TrimLeft(tag, "0123456789")))
	return major
}

func hasVersionTag(image string) string {
	if majorOf(image) == 0 {
		return "the image's tag does not start with a version"
	}
	return ""
}

func isOwnVariable(name string) string {
	upper := strings.ToUpper(name)
	if strings.HasPrefix(upper, "PG") || slices.Contains([]string{"POD_NAME", "NAMESPACE", "CLUSTER_NAME"}, upper) {
		return fmt.Sprintf("the variable %s is reserved", name)
	}
	return ""
}

func isOwnRole(name string) string {
	if name == "postgres" || name == "streaming_replica" || strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "cnpg_") {
		return fmt.Sprintf("the role %s is reserved", name)
	}
	return ""
}

// fixedParameters are the commoner ones that the operator owns. Some may be stated with the operator's own value, which follows the =.
const fixedParameters = `archive_command archive_cleanup_command cluster_name data_directory hba_file hot_standby listen_addresses
	log_destination=csvlog log_directory=/controller/log log_file_mode log_filename=postgres log_rotation_age=0 log_rotation_size=0
	log_truncate_on_rotation=false logging_collector=on port primary_conninfo recovery_min_apply_delay restart_after_crash restore_command
	shared_preload_libraries ssl ssl_ca_file ssl_cert_file ssl_key_file synchronous_standby_names unix_socket_directories`

func checkParameters(parameters manifest.Field, found *checks.Violations) {
	for fixed := range strings.FieldsSeq(fixedParameters) {
		name, own, _ := strings.Cut(fixed, "=")
		if at := parameters.Get(name); at.Text() != "" && at.Text() != own {
			found.Add(at, "the fixed parameter %s is set", name)
		}
	}
	for _, at := range parameters.Select("shared_buffers", "min_wal_size", "max_wal_size") {
		if _, err := strconv.Atoi(at.Text()); err != nil && at.Text() != "" && !strings.HasSuffix(at.Text(), "B") {
			found.Add(at, "%q is not in a unit of PostgreSQL, such as MB or GB", at.Text())
		}
	}
}

func checkSharedBuffers(spec manifest.Field, found *checks.Violations) {
	buffers, request := spec.Get("postgresql", "parameters", "shared_buffers"), spec.Get("resources", "requests", "memory")
	binary := manifest.Field{Value: strings.NewReplacer("MB", "Mi", "GB", "Gi").Replace(buffers.Text())}
	isHuge := func(key string) bool { return strings.HasPrefix(key, "hugepages-") }
	if order, isKnown := checks.Compare(binary, request); isKnown && order > 0 && request.Text() != "0" &&
		!slices.ContainsFunc(checks.TextsBelow(spec.Get("resources")), isHuge) {
		found.Add(buffers, "shared_buffers (%s) is above the memory request (%v)", buffers.Text(), request.Value)
	}
}

func checkUpdate(pass *rule.Pass) {
	old := checks.LiveBefore(pass)
	if old == nil || pass.MayBePartial() {
		return
	}
	was, spec := old.Get("spec"), pass.Get("spec")
	if was.Get("walStorage").IsSet() && !spec.Get("walStorage").IsSet() {
		pass.Report(spec.Get("walStorage"), refused("walStorage is removed"))
	}
	image := spec.Get("imageName")
	if before, now := majorOf(was.Get("imageName").Text()), majorOf(image.Text()); now > 0 && now < before {
		// Going back is how a failed upgrade is undone.
		checks.Report(pass, image, mayBeRefused(fmt.Sprintf("PostgreSQL goes down from %d to %d", before, now)).
			WayOut("Restore a dump into a new Cluster. Only an upgrade that failed can be taken back."))
	}
	changesBoth := image.Text() != "" && was.Get("imageName").Text() != "" && image.Text() != was.Get("imageName").Text() &&
		len(manifest.Differences(was.Get("postgresql", "parameters").Value, spec.Get("postgresql", "parameters").Value)) > 0
	if changesBoth && spec.Get("primaryUpdateMethod").Text() == "switchover" {
		pass.Report(image, mayBeRefused("the image and the parameters change at once").WayOut("Change one, sync, and then change the other."))
	}
}

var backup = &rule.Rule{
	ID:      "cnpg/backup",
	Summary: "A backup needs a schedule of six fields, and a method that its Cluster is set up for.",
	Reason: "The first field of a schedule is the second. One of five fields is refused if its values do not fit, and otherwise runs " +
		"sixty or twenty-four times too often. The default method is barmanObjectStore, so every backup fails if the Cluster uses the plugin.",
	Upstream: upstream,
	Link:     source + "internal/webhook/v1/scheduledbackup_webhook.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    kinds("ScheduledBackup", "Backup"),
	Reads:    kinds("Cluster"),
	Run: func(pass *rule.Pass) {
		backupConditions.Run(pass)
		spec := pass.Get("spec")
		target := pass.Objects.LookUp(inventory.PostgresCluster, pass.Object.LiveNamespace(), spec.Get("cluster", "name").Text())
		method := spec.Get("method").Text()
		if spec.Get("method").IsBlankText() {
			method = "barmanObjectStore"
		}
		isBuiltIn := method == "barmanObjectStore" || method == "volumeSnapshot"
		if target != nil && isBuiltIn && !pass.Schedule(target).IsPartial && !target.Get("spec", "backup", method).IsSet() {
			pass.Report(spec.Get("method"), rule.Warning("%s has no backup.%s, so every backup fails", target.Ref(), method).
				WayOut("Set the method that the Cluster is set up for. For a plugin that is method: plugin, with pluginConfiguration."))
		}
	},
}

const secondsFirst = "Put a 0 for the second in front, as in 0 30 2 * * *."

var isSchedule = checks.IsCron(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.DowOptional | cron.Descriptor)

var backupConditions = checks.Conditions{Outcome: refused, Rows: []checks.Condition{
	{At: "schedule", Valid: isScheduleWithoutZone, WayOut: secondsFirst},
	{At: "schedule", Valid: hasSixFields, Outcome: checks.Warns("backups run far more often than it seems"), WayOut: secondsFirst},
	{If: "method!=volumeSnapshot|plugin", Forbids: "online onlineConfiguration"},
	{If: "method=plugin", Needs: "pluginConfiguration.name", Outcome: checks.Warns("every backup fails")},
}}

func isScheduleWithoutZone(text string) string {
	if strings.Contains(text, "TZ=") {
		return "the schedule has a time zone"
	}
	if problem := isSchedule(text); problem != "" {
		return "with the second as its first field, " + problem
	}
	return ""
}

func hasSixFields(text string) string {
	if len(strings.Fields(text)) == 5 && isScheduleWithoutZone(text) == "" {
		return "the schedule has five fields, of which the first is the second"
	}
	return ""
}

var links = checks.LinkRule(rule.Rule{
	ID:       "cnpg/references",
	Summary:  "Warns of a Cluster, ObjectStore, Secret or key that CloudNativePG will not find.",
	Reason:   "The operator waits for it, and often only the status says so, while no backup is taken.",
	Upstream: upstream,
	Link:     source + "internal/controller/cluster_controller.go",
	Kinds:    append(kinds("Cluster", "Pooler", "ScheduledBackup", "Database"), objectStore),
},
	checks.Link{At: "spec.cluster", To: inventory.PostgresCluster, Then: "the operator does nothing with this"},
	checks.Link{At: "spec.plugins[].parameters.barmanObjectName", To: objectStore, Then: "no WAL is archived"},
	checks.Link{
		At: checks.Each("spec.backup.barmanObjectStore.s3Credentials spec.configuration.s3Credentials", "accessKeyId secretAccessKey region"),
		To: inventory.Secret, Then: "no WAL is archived",
	},
	checks.Link{At: "spec.managed.roles[].passwordSecret", To: inventory.Secret, Then: "the role gets no password"},
	checks.Link{
		At: "spec.bootstrap.initdb.secret spec.certificates.serverTLSSecret spec.certificates.serverCASecret spec.certificates.clientCASecret",
		To: inventory.Secret, Then: "the Cluster does not become ready",
	},
)

var objectStore = schema.GroupKind{Group: "barmancloud.cnpg.io", Kind: "ObjectStore"}
