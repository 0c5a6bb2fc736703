package fn

import "github.com/preadmit/preadmit/internal/config"

// Config holds the settings, which docs/config.md describes. Its zero value runs the default rules with no schemas.
type Config struct {
	// Namespace is the destination of objects that name none.
	Namespace string
	// Schemas lists CRD files, folders and snapshots.
	Schemas []string
	// KubeVersion is the cluster's, such as "1.34".
	KubeVersion string
	// Only, Disable and Enable hold rule IDs or globs.
	Only, Disable, Enable []string
	OnError               OnError
	UnknownFields         UnknownFields
	MonitorNamespace      MonitorNamespace
	// MaxSize is the most bytes that the input may hold.
	MaxSize  int64
	Annotate Switch
	// Cluster lists files, folders and snapshots with what the cluster already holds.
	Cluster []string
	Apply   Apply
	// PodSecurity is the level of a namespace with no label, such as "baseline".
	PodSecurity    string
	Placeholders   Switch
	RequireSchemas Switch
}

// OnError says what an error in an object does to the run.
type OnError string

const (
	// Fail, the default, stops the run with no output.
	Fail OnError = "fail"
	// Warn reports the error and still emits the objects.
	Warn OnError = "warn"
)

// UnknownFields says what becomes of a field that the schema does not have.
type UnknownFields string

const (
	// RefuseUnknown, the default, makes it an error.
	RefuseUnknown UnknownFields = "error"
	// DropUnknown removes it, with a warning.
	DropUnknown UnknownFields = "drop"
	// KeepUnknown leaves it, with a warning.
	KeepUnknown UnknownFields = "keep"
)

// MonitorNamespace says how a monitor is brought to targets in another namespace.
type MonitorNamespace string

const (
	// MoveMonitor, the default, moves it there where that is safe.
	MoveMonitor MonitorNamespace = "move"
	// SelectNamespace leaves it in place and gives it a namespaceSelector.
	SelectNamespace MonitorNamespace = "select"
)

// Apply is an apply strategy.
type Apply string

const (
	// ClientSide sends a three-way patch.
	ClientSide Apply = "client"
	// ServerSide lets the server merge by field ownership.
	ServerSide Apply = "server"
)

// Switch is a boolean setting that can also be left unset.
type Switch string

// The values of a [Switch].
const (
	On  Switch = "true"
	Off Switch = "false"
)

// LoadConfig reads a config file such as .preadmit.yaml.
func LoadConfig(path string) (Config, error) {
	c, err := config.Load(path)
	return Config{
		c.Namespace, c.Schemas, c.KubeVersion, c.Only, c.Disable, c.Enable,
		OnError(c.OnError), UnknownFields(c.UnknownFields), MonitorNamespace(c.MonitorNamespace), c.MaxSize, Switch(c.Annotate),
		c.Cluster, Apply(c.Apply), c.PodSecurity, Switch(c.Placeholders), Switch(c.RequireSchemas),
	}, publicError(err)
}

func (c Config) internal() config.Config {
	return config.Config{
		Namespace: c.Namespace, Schemas: c.Schemas, KubeVersion: c.KubeVersion, Only: c.Only, Disable: c.Disable, Enable: c.Enable,
		OnError: config.OnError(c.OnError), UnknownFields: config.UnknownFields(c.UnknownFields),
		MonitorNamespace: config.MonitorNamespace(c.MonitorNamespace), MaxSize: c.MaxSize, Annotate: config.Switch(c.Annotate),
		Cluster: c.Cluster, Apply: config.Apply(c.Apply), PodSecurity: c.PodSecurity,
		Placeholders: config.Switch(c.Placeholders), RequireSchemas: config.Switch(c.RequireSchemas),
	}
}
