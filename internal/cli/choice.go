package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

// defineChoice declares a flag whose default is the first of the words.
func defineChoice(flags *pflag.FlagSet, name, shorthand, help string, words ...string) *string {
	c := &choice{words[0], words}
	flags.VarP(c, name, shorthand, help)
	return &c.value
}

func defineColor(flags *pflag.FlagSet) *string {
	return defineChoice(flags, "color", "", "auto colours text on a terminal, unless NO_COLOR is set", "auto", "always", "never")
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return fmt.Errorf("%q is not one of %s%s", value, strings.Join(c.words, ", "), suggest.Hint(value, c.words))
	}
	c.value = value
	return nil
}
