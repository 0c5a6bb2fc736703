package rules

import "github.com/preadmit/preadmit/internal/manifest"

// fault is something wrong with a field, before it is known how much that matters.
type fault struct {
	at    manifest.Field
	cause string
}

// reportFaults records each fault at one severity, with what comes of it.
func (c *Context) reportFaults(faults []fault, severity func(string, ...any) Finding, consequence string) {
	for _, f := range faults {
		c.Report(f.at, severity("%s%s", f.cause, consequence))
	}
}
