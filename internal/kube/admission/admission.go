// Package admission takes a request through what guards a cluster: the default admission plugins, admission policies
// and quotas, in the server's order and with its code. What they change feeds the verdict, and is then thrown away.
package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Request is one object on its way into the cluster. It is one that the server's validation takes.
type Request struct {
	Kind schema.GroupVersionKind
	// Known is what the cluster makes of the kind.
	Known *apiserver.Kind
	// Object is as it is sent, or for an update as it is merged with Old.
	Object, Old map[string]any
	// OldIsWritten says that Old never went through admission.
	OldIsWritten bool
	// Namespace is "" if it is not known. Destination is the app's, which holds the guards that name none.
	Namespace, Destination string
	// Template leads to the Pod template of a workload, and is otherwise nil.
	Template manifest.Path
	Sender
}

// Plugin names a step of admission.
type Plugin uint8

// The plugins that have findings.
const (
	LimitRange Plugin = iota
	PodSecurity
	Priority
	RuntimeClass
	MutatingPolicy
	ValidatingPolicy
	Quota
	Webhook
)

// Effect is what comes of a finding.
type Effect uint8

const (
	// Refused means that the request fails.
	Refused Effect = iota
	// Warned means that it goes through, with a warning.
	Warned
	// NotEvaluated means that a guard matches, or may match, and its answer is not known.
	NotEvaluated
)

// Target is the object that a finding is about.
type Target uint8

const (
	// Itself is the object of the request.
	Itself Target = iota
	// Pods are what the workload's controller creates.
	Pods
	// Claims are what the StatefulSet's controller creates.
	Claims
)

// Finding is one answer of a guard.
type Finding struct {
	Plugin Plugin
	Effect Effect
	Target Target
	// Path leads into the request's object, whatever the target.
	Path    manifest.Path
	Message string
	// Doubt is a clause that says why a refusal may not happen, or "".
	Doubt string
	// OfAbsence says that the refusal rests on something that a snapshot lacks.
	OfAbsence bool
	// OfBrokenPolicy says that a warning is about the policy and not the object.
	OfBrokenPolicy bool

	// policy is the name of the policy that spoke, if one did.
	policy string
}

func (f Finding) isSure() bool { return f.Effect == Refused && f.Doubt == "" }

// Review returns all that the guards say of a request and of what its controller creates. The server stops at the first refusal.
func (c *Chain) Review(request Request) []Finding {
	likeliest := c.likeliest(request)
	findings := c.reviewIn(likeliest, request)
	if !slices.ContainsFunc(findings, Finding.isSure) {
		return append(findings, c.refusedClientSide(likeliest, request, findings)...)
	}
	for _, other := range c.otherThan(likeliest, request) {
		if !slices.ContainsFunc(c.reviewIn(other, request), Finding.isSure) {
			doubt(findings, other.because)
			break
		}
	}
	doubt(findings, cmp.Or(c.unreadMutators[request.Namespace], c.unreadMutators[""]))
	return findings
}

// refusedClientSide returns what only the last-applied annotation brings about, if the way of applying is not known.
func (c *Chain) refusedClientSide(assumed circumstances, request Request, known []Finding) []Finding {
	if request.Strategy != deploy.UnknownStrategy || !c.readsAnnotations {
		return nil
	}
	assumed.marks.lastApplied = true
	findings := slices.DeleteFunc(c.reviewIn(assumed, request), func(f Finding) bool {
		return !f.isSure() || slices.ContainsFunc(known, func(other Finding) bool { return other.Message == f.Message })
	})
	doubt(findings, "only a client-side apply is refused, and apply is not set")
	return findings
}

func doubt(findings []Finding, because string) {
	for i := range findings {
		if findings[i].isSure() {
			findings[i].Doubt = because
		}
	}
}

func (c *Chain) reviewIn(assumed circumstances, request Request) (findings []Finding) {
	apiserver.Emulate(assumed.minor, func() {
		own := c.start(assumed, request)
		if own == nil {
			return
		}
		findings = own.run()
		for _, child := range own.children() {
			for _, found := range child.run() {
				if !slices.ContainsFunc(findings, found.repeats) {
					findings = append(findings, child.ofParent(found, own))
				}
			}
		}
	})
	return findings
}

// repeats reports whether a policy says of a Pod no more than it has said of the workload.
func (f Finding) repeats(earlier Finding) bool {
	return f.policy != "" && earlier.Target == Itself && earlier.policy == f.policy && earlier.Effect == f.Effect && (earlier.isSure() || !f.isSure())
}

// oneLine makes a record's message of an expression or a compiler's complaint.
func oneLine(text string) string {
	const most = 600
	return redact.Shorten(strings.Join(strings.Fields(text), " "), most)
}
