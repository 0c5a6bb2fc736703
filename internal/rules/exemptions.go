package rules

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	disableKey     = "preadmit.dev/disable"
	localConfigKey = "config.kubernetes.io/local-config"
)

// IsLocal reports whether an object is meant for a tool and never reaches the cluster. No rule sees such an object.
func IsLocal(o *manifest.Object) bool {
	kind, local := o.Kind(), o.Annotation(localConfigKey)
	return (local != "" && local != "false") || (kind.Group == "kpt.dev" && kind.Kind == "Kptfile")
}

func isExempt(o *manifest.Object) bool { return IsLocal(o) || o.IsEncrypted() }

func (r *Rule) isDisabledOn(o *manifest.Object) bool {
	patterns := o.Annotation(disableKey)
	return patterns != "" && r.matches(config.SplitList(patterns))
}

var disableAnnotation = &Rule{
	ID:       "preadmit/disable-annotation",
	Summary:  "The preadmit.dev/disable annotation must name rules that exist.",
	Reason:   "A misspelled ID would exempt nothing, and the rule that it was meant to stop would edit the object.",
	Upstream: "preadmit itself",
	WayOut:   "Correct the ID; preadmit rules lists them.",
}

// The rule reads All, which holds the rule, so the two are tied together here.
func init() {
	disableAnnotation.apply = func(c *Context) {
		if err := checkPatterns(config.SplitList(c.Object.Annotation(disableKey))); err != nil {
			c.Report(c.Get("metadata", "annotations", disableKey), Error("%v", err))
		}
	}
}
