package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// Key describes one setting.
type Key struct {
	// Name is the key in a file, a functionConfig and plugin parameters.
	Name string
	// Flag and Shorthand are its names on the command line, without dashes.
	Flag, Shorthand string
	// Placeholder stands for the value in help.
	Placeholder string
	Help        string
	// Choices lists the allowed values, the default first. It is nil for free text.
	Choices []string
	// HasNoDefault says that none of the Choices is the default.
	HasNoDefault bool
	// IsList says that the key takes several values, given one by one or comma-separated.
	IsList bool
	// IsSwitch says that the key is true or false, and that its flag needs no value.
	IsSwitch bool

	// keepsCommas is for lists of globs, in which a comma is part of {a,b}.
	keepsCommas bool
	set         func(c *Config, value string) error
}

// Keys lists the settings that all commands, the KRM function and the Argo CD plugin have.
var Keys = []Key{
	{
		Name: "namespace", Flag: "namespace", Shorthand: "n", Placeholder: "NAME",
		Help: "destination of objects that name no namespace; used to reason, never written into them",
		set: func(c *Config, value string) error {
			if len(validation.IsDNS1123Label(value)) > 0 {
				return fmt.Errorf("%q is not the name of a namespace", value)
			}
			return store(&c.Namespace, value)
		},
	},
	{
		Name: "schemas", Flag: "schemas", Placeholder: "PATH", IsList: true,
		Help: "CRD files, folders of them, a snapshot, or JSON Schemas as GROUP/kind_version.json",
		set:  func(c *Config, value string) error { return add(&c.Schemas, value) },
	},
	{
		Name: "cluster", Flag: "cluster", Placeholder: "PATH", IsList: true,
		Help: "what the cluster already holds: a snapshot, an earlier render, or any manifests",
		set:  func(c *Config, value string) error { return add(&c.Cluster, value) },
	},
	{
		Name: "apply", Flag: "apply", Choices: []string{string(ClientSide), string(ServerSide)}, HasNoDefault: true,
		Help: "how objects are applied; unset, only edits that are harmless under both are made, and what only one refuses is a warning",
		set:  func(c *Config, value string) error { return store(&c.Apply, value) },
	},
	{
		Name: "podSecurity", Flag: "pod-security", Choices: []string{"privileged", "baseline", "restricted"},
		Help: "the Pod Security level that is enforced in a namespace with no label",
		set:  func(c *Config, value string) error { return store(&c.PodSecurity, value) },
	},
	{
		Name: "kubeVersion", Flag: "kube-version", Placeholder: "VERSION",
		Help: "the cluster's version, as 1.34, v1.34.3 or v1.34.3-eks-1a2b",
		set: func(c *Config, value string) error {
			if parsed, err := version.ParseGeneric(value); err != nil || parsed.Major() != 1 {
				return fmt.Errorf("%q is not a Kubernetes version such as 1.34 or v1.34.3", value)
			}
			return store(&c.KubeVersion, value)
		},
	},
	{
		Name: "only", Flag: "only", Placeholder: "RULES", IsList: true,
		Help: "run only these rules (IDs or globs)",
		set:  func(c *Config, value string) error { return add(&c.Only, value) },
	},
	{
		Name: "disable", Flag: "disable", Placeholder: "RULES", IsList: true,
		Help: "turn these rules off (IDs or globs)",
		set:  func(c *Config, value string) error { return add(&c.Disable, value) },
	},
	{
		Name: "enable", Flag: "enable", Placeholder: "RULES", IsList: true,
		Help: "turn these opt-in rules on, and make these rules' edits even where they may do harm (IDs or globs)",
		set:  func(c *Config, value string) error { return add(&c.Enable, value) },
	},
	{
		Name: "onError", Flag: "on-error", Choices: []string{string(Fail), string(Warn)},
		Help: "whether an error in an object stops the run, or is reported while the objects are still emitted",
		set:  func(c *Config, value string) error { return store(&c.OnError, value) },
	},
	{
		Name: "unknownFields", Flag: "unknown-fields", Choices: []string{string(RefuseUnknown), string(DropUnknown), string(KeepUnknown)},
		Help: "what becomes of a field that the schema does not have",
		set:  func(c *Config, value string) error { return store(&c.UnknownFields, value) },
	},
	{
		Name: "monitorNamespace", Flag: "monitor-namespace", Choices: []string{string(MoveMonitor), string(SelectNamespace)},
		Help: "whether a monitor that misses its targets is moved to their namespace or made to select it",
		set:  func(c *Config, value string) error { return store(&c.MonitorNamespace, value) },
	},
	{
		Name: "annotate", Flag: "annotate", IsSwitch: true,
		Help: "write each object's warnings into its annotation preadmit.dev/warnings, where Argo CD shows them",
		set:  func(c *Config, value string) error { return c.Annotate.set(value) },
	},
	{
		Name: "placeholders", Flag: "placeholders", IsSwitch: true,
		Help: "values such as ${NAME} and <path:...> are filled in later, so they are neither judged nor edited",
		set:  func(c *Config, value string) error { return c.Placeholders.set(value) },
	},
	{
		Name: "requireSchemas", Flag: "require-schemas", IsSwitch: true,
		Help: "an object with no schema is an error",
		set:  func(c *Config, value string) error { return c.RequireSchemas.set(value) },
	},
	{
		Name: "maxSize", Flag: "max-size", Placeholder: "SIZE",
		Help: "the most that one input may hold, as 512Mi or 1Gi (default 256Mi)",
		set:  func(c *Config, value string) error { return storeSize(&c.MaxSize, value) },
	},
}

func store[T ~string](field *T, value string) error {
	*field = T(value)
	return nil
}

func add(list *[]string, value string) error {
	*list = append(*list, value)
	return nil
}

func storeSize(field *int64, value string) error {
	size, err := resource.ParseQuantity(strings.TrimSuffix(value, "B"))
	if err != nil || size.CmpInt64(1) < 0 {
		return fmt.Errorf("%q is not a size such as 512Mi", value)
	}
	*field = size.Value()
	return nil
}

// set takes YAML's spellings of a boolean.
func (s *Switch) set(value string) error {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		*s = On
	case "false", "no", "off":
		*s = Off
	default:
		return fmt.Errorf(`%.40q is neither "true" nor "false"`, value)
	}
	return nil
}

// FindKey returns the key of that name among [Keys] and [RepositoryKeys].
func FindKey(name string) (Key, error) {
	var names []string
	for _, key := range slices.Concat(Keys, RepositoryKeys) {
		if key.Name == name {
			return key, nil
		}
		names = append(names, key.Name)
	}
	return Key{}, fmt.Errorf("unknown key %q%s", name, suggest.Hint(name, append(names, environmentsKey)))
}

// Set gives the key of that name its value, or adds values to a list.
func (c *Config) Set(name string, values ...string) error {
	key, err := FindKey(name)
	if err != nil {
		return err
	}
	if err := key.Set(c, values...); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Set checks values and stores them in c. An empty value sets nothing.
func (k Key) Set(c *Config, values ...string) error {
	if k.IsList && !k.keepsCommas {
		values = SplitList(strings.Join(values, ","))
	} else if !k.IsList && len(values) > 1 {
		return errors.New("it takes one value, not a list")
	}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value == "" {
			continue
		}
		if k.Choices != nil && !slices.Contains(k.Choices, value) {
			return notOneOf(value, k.Choices)
		}
		if err := k.set(c, value); err != nil {
			return err
		}
	}
	return nil
}

func notOneOf(value string, choices []string) error {
	return fmt.Errorf("%q is not one of %s%s", value, strings.Join(choices, ", "), suggest.Hint(value, choices))
}

// SplitList cuts text at commas and line ends, and leaves out empty parts.
func SplitList(text string) []string {
	var parts []string
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
