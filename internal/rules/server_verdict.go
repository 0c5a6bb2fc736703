package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/suggest"
)

var apiVersions = &Rule{
	ID:       "server/api-version",
	Summary:  "The cluster must serve the object's apiVersion and kind.",
	Reason:   "An apply to a removed or misspelled API fails. An alpha or beta API that is off by default gets a warning.",
	Upstream: kubernetesUpstream,
	WayOut:   "Move the object to a served version, minding the fields that changed, or set kubeVersion to the cluster's version.",
	apply: func(c *Context) {
		if refusal := c.kind().Unserved; refusal != nil {
			c.reportRefusal(*refusal)
		}
	},
}

var unknownFields = &Rule{
	ID:       "server/unknown-fields",
	Summary:  "A field must be declared by the schema.",
	Reason:   "A server-side apply refuses an unknown field. A client-side apply drops it, so that it does nothing and the app stays OutOfSync.",
	Upstream: kubernetesUpstream,
	WayOut:   "Correct the field's name or indentation, or set unknownFields to drop or keep.",
	apply: func(c *Context) {
		for _, site := range c.findInSchema(func(s *schema.Site) bool { return s.Shape == nil && s.Parent.Undeclared == schema.Refused }) {
			hint := whatWasMeant(c, &site)
			switch {
			case c.kind().Builtin && c.run.cluster.IsNewer():
				c.Report(site.Field, Warning("unknown field, kept because the cluster is newer than this preadmit%s", hint))
			case c.Settings.UnknownFields == config.DropUnknown:
				c.Remove(site.Field, Warning("removed an unknown field%s", hint))
			case c.Settings.UnknownFields == config.KeepUnknown:
				c.Report(site.Field, Warning("unknown field%s", hint))
			default:
				c.Report(site.Field, Error("unknown field%s", hint))
			}
		}
	},
}

// whatWasMeant looks for a misspelled name, and then for the right name one level too high or low.
func whatWasMeant(c *Context, s *schema.Site) string {
	key, parent := s.Key(), s.Path[:len(s.Path)-1]
	siblings := slices.Sorted(maps.Keys(s.Parent.Fields))
	if hint := suggest.Hint(key, siblings); hint != "" {
		return hint
	}
	for _, name := range siblings {
		if s.Parent.Fields[name].Fields[key] != nil {
			return "; did you mean " + parent.Key(name).Key(key).String() + "?"
		}
	}
	hint, shape := "", c.kind().Shape
	for i, step := range parent {
		if shape.Fields[key] != nil {
			hint = "; did you mean " + parent[:i].Key(key).String() + "?"
		}
		shape = cmp.Or(shape.Element, shape.Fields[step.Key])
	}
	return hint
}

var serverValidation = &Rule{
	ID:      "server/validation",
	Summary: "The API server must admit the object.",
	Reason: "This is the server's own create validation: for built-in kinds its Go code, for custom resources the CRD's schema and CEL rules, " +
		"and for both what only a server-side apply refuses. Admission webhooks, policies and quotas are not known here.",
	Upstream: kubernetesUpstream,
	WayOut:   "Correct the value. If a mutating webhook completes the object, exempt it with preadmit.dev/disable: server/validation.",
	apply: func(c *Context) {
		for _, refusal := range c.prediction().Refusals {
			c.reportRefusal(refusal)
		}
		c.Object.Checked = c.kind().IsChecked() || (c.kind().Unserved != nil && !c.kind().Unserved.Doubtful)
	},
}

var duplicateObject = &Rule{
	ID:       "server/duplicate-object",
	Summary:  "An object should appear once.",
	Reason:   "Of two objects with one kind, namespace and name, only the last is kept, and Argo CD flags the app with a RepeatedResourceWarning.",
	Upstream: "Argo CD 3.5",
	WayOut:   "Remove or rename one of them.",
	related:  true,
	apply: func(c *Context) {
		type identity struct{ group, kind, namespace, name string }
		o := c.Object
		if !o.IsNamed() {
			return
		}
		id := identity{o.Kind().Group, o.Kind().Kind, c.NamespaceOf(o), o.Name()}
		seen := memo(c.Index, "first objects", func() map[identity]*manifest.Object { return map[identity]*manifest.Object{} })
		if first := seen[id]; first != nil {
			c.Report(manifest.Field{}, Warning("the same object is also at %s; only the last is kept", first.Position(nil)))
			return
		}
		seen[id] = o
	},
}
