// Package rule is the API between the engine and the rules.
//
// A [Rule] runs once for each object, and gets a [Pass]. Through that it reads the object, reports a [Finding] or proposes an [Edit].
// The Pass decides whether an edit is safe to make, and whether an error may block the app, so that no rule has to.
// [Subject] is the engine's side: one object with the state that its rules share.
package rule

import (
	"io/fs"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Phase says when a rule runs, and what it may do.
type Phase uint8

const (
	// Repair mends an object's YAML and types.
	Repair Phase = iota + 1
	// Adjust edits an object for its operator or for Argo CD.
	Adjust
	// Relate edits an object by what the other objects of its app say.
	Relate
	// Store brings an object into the form in which the server stores it.
	Store
	// Judge only reports. It runs once every app is edited, and sees the objects of all the apps that are judged together.
	Judge
	// Annotate writes what was reported into the object.
	Annotate
)

// Rule is one change or check.
type Rule struct {
	// ID is group/kebab-name, and never changes once released.
	ID string
	// Summary is one line.
	Summary string
	// Reason says what goes wrong without the rule.
	Reason string
	// Upstream names the program and version that the behaviour was read from, and Link the file or issue.
	Upstream, Link string
	// WayOut says what the user can do. It goes into each record that gives none of its own.
	WayOut string
	// OptIn rules run only when they are enabled.
	OptIn bool
	// Setting, if set, turns an opt-in rule on, as its exact ID in enable does.
	Setting func(config.Config) bool

	Phase Phase
	// Kinds are what the rule is applied to; nil means every kind, which a rule of the phase Relate cannot have.
	Kinds []kschema.GroupKind
	// Reads are the kinds that it looks up in [Pass.Objects] besides the object's own. Only Relate and Judge have any.
	Reads []kschema.GroupKind
	// Roles are those of the apps that it runs on. nil means every app of rendered manifests.
	Roles []deploy.Role
	// Facts go into each of its records.
	Facts finding.Facts
	// ReadsSchema makes a rule of an editing phase run again after [Subject.Rejudge].
	ReadsSchema bool
	Run         func(*Pass)

	examples fs.FS
}

// Group is the rules and the knowledge about one operator or topic.
type Group struct {
	Name string
	// Rules run in this order within each phase.
	Rules []*Rule
	// Examples has examples/NAME.yaml and examples/NAME.near-miss.yaml for each rule.
	Examples fs.FS
	// Defaults, Outlines and Webhooks add to [apiserver.Assumptions].
	Defaults func() []schema.TableRow
	Outlines func() schema.Outlines
	Webhooks map[kschema.GroupKind]func(object map[string]any)
}

// DisableAnnotation exempts an object from the rules that it names.
const DisableAnnotation = "preadmit.dev/disable"

// KubernetesUpstream is the Upstream of the rules that run the server's own code.
const KubernetesUpstream = "Kubernetes " + apiserver.OldestVersion + " to " + apiserver.NewestVersion

// KubernetesSource starts the Link of such a rule.
const KubernetesSource = "https://github.com/kubernetes/kubernetes/blob/v1.34.3/"

// Covers reports whether the rule is for objects of a kind.
func (r *Rule) Covers(kind kschema.GroupKind) bool {
	return r.Kinds == nil || slices.Contains(r.Kinds, kind)
}

// Serves reports whether the rule runs on an app of this role.
func (r *Rule) Serves(role deploy.Role) bool {
	if r.Roles == nil {
		return role != deploy.Definitions && role != deploy.Removed && role != deploy.Values
	}
	return slices.Contains(r.Roles, role)
}

// IsDisabledOn reports whether an object exempts itself from the rule.
func (r *Rule) IsDisabledOn(o *manifest.Object) bool {
	patterns := o.Annotation(DisableAnnotation)
	return patterns != "" && r.matches(config.SplitList(patterns))
}
