package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
)

// settingFlags are the flags that stand for config keys, and --config.
type settingFlags struct {
	given config.Config
	file  string
}

func defineSettings(flags *pflag.FlagSet) *settingFlags {
	s := &settingFlags{}
	for _, key := range config.Keys {
		s.define(flags, key)
	}
	flags.StringVar(&s.file, "config", "", "config `FILE` (default "+config.DefaultFile+", where there is one)")
	return s
}

// defineMore declares the flags of some of the [config.RepositoryKeys].
func (s *settingFlags) defineMore(flags *pflag.FlagSet, names ...string) {
	for _, key := range config.RepositoryKeys {
		if slices.Contains(names, key.Name) {
			s.define(flags, key)
		}
	}
}

func (s *settingFlags) define(flags *pflag.FlagSet, key config.Key) {
	help := key.Help
	if key.Choices != nil && !key.HasNoDefault {
		help += " (default " + key.Choices[0] + ")"
	}
	if flag := flags.VarPF(keyFlag{key, &s.given}, key.Flag, key.Shorthand, help); key.IsSwitch {
		flag.NoOptDefVal = string(config.On)
	}
}

// fromFile returns the settings of the config file alone.
func (s *settingFlags) fromFile() (config.Config, error) {
	if s.file == "" {
		return config.LoadIfPresent(config.DefaultFile)
	}
	return config.Load(s.file)
}

type keyFlag struct {
	key    config.Key
	target *config.Config
}

func (f keyFlag) Set(value string) error { return f.key.Set(f.target, value) }
func (f keyFlag) String() string         { return "" }
func (f keyFlag) Type() string           { return cmp.Or(f.key.Placeholder, strings.Join(f.key.Choices, "|")) }
