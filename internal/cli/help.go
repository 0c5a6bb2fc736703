package cli

import (
	"fmt"
	"io"

	"github.com/spf13/pflag"
)

func printHelp(w io.Writer, c *command) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	c.define(flags)
	_, err := fmt.Fprintf(w, "%s\n\nUsage: preadmit %s %s\n\n%s\n\nExamples:\n%s\n\nFlags:\n%s", c.summary, c.name, c.arguments, c.details, c.examples, flags.FlagUsages())
	return err
}
