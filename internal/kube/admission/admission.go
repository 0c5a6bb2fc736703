// Package admission predicts what the admission plugins, policies and quotas of a cluster say to a request.
// It runs them in the server's order, and mostly with the server's code. What they change is used for the verdict and then discarded.
//
// Start at steps.go, which has the ordered list and the interface of a step. [New] loads the steps from the admission objects
// of a cluster: its Namespaces, LimitRanges, quotas, classes, policies and webhook configurations. [Chain.Admit] takes one
// request through them, and then the Pod and claims that a workload's controller would create. Where something about the
// cluster is not known, it tries each possibility (scenario.go), and a refusal is certain only if all of them refuse.
//
// Steps run within [apiserver.Emulate], since they read the process-wide feature gates.
package admission

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Request is one create or update. The caller leaves out objects that the server's validation refuses as they are written.
type Request struct {
	Kind schema.GroupVersionKind
	// Type is how the cluster treats the kind.
	Type *apiserver.Kind
	// MayDefault is asked about a kind with no CRD at hand. If it is nil, any field may have a default.
	MayDefault func(kind schema.GroupVersionKind, field string) bool
	// Object is as it is sent, or for an update as it is merged with Old.
	Object, Old map[string]any
	// OldIsWritten says that Old is a manifest, which never went through admission.
	OldIsWritten bool
	// Namespace is "" if it is not known. Destination is the app's, and is assumed for live admission objects that name none.
	Namespace, Destination string
	// Template leads to the Pod template of a workload, and is otherwise nil.
	Template manifest.Path

	Strategy deploy.Strategy
	// Marks are the labels and annotations that the deployer adds, or may add.
	Marks []deploy.Mark
	// OldHasLastApplied says that the live object has the annotation of a client-side apply.
	OldHasLastApplied bool
}

// makesPods reports whether the request is for a Pod or a workload.
func (r Request) makesPods() bool { return r.Template != nil || r.Kind == podKind }

// Plugin names the step that a finding comes from. Each step's file declares its own.
type Plugin string

// Effect is what a finding does to the request.
type Effect uint8

const (
	// Refused means that the request fails.
	Refused Effect = iota
	// Warned means that it goes through, with a warning.
	Warned
	// NotEvaluated means that a policy or webhook matches, or may match, and its answer is not known.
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

// Finding is one answer of a step.
type Finding struct {
	Plugin Plugin
	// Policy is the name of the policy that gave the answer, if one did.
	Policy string
	Effect Effect
	Target Target
	// Path leads into the request's object, whatever the target.
	Path    manifest.Path
	Message string
	// Certainty is that of a refusal. A doubtful one always has a reason.
	apiserver.Certainty
	// OfAbsence says that the refusal is about an object that the snapshot lacks.
	OfAbsence bool
	// Rival is the name of another object of the kind that causes the refusal, or "".
	Rival string
	// OfBrokenPolicy says that a warning is about the policy and not the object.
	OfBrokenPolicy bool
	// IsPassing says that another run may evaluate what this one did not.
	IsPassing bool
}

func (f Finding) isCertainRefusal() bool { return f.Effect == Refused && !f.Doubtful }

// Admit returns every finding about a request and about what its controller creates, although the server stops at the first refusal.
// If ctx ends, expressions fail, and the caller must discard the result.
func (c *Chain) Admit(ctx context.Context, request Request) []Finding {
	likeliest := c.likeliest(request)
	findings := c.admitIn(ctx, likeliest, request)
	if !slices.ContainsFunc(findings, Finding.isCertainRefusal) {
		return append(findings, c.refusedClientSide(ctx, likeliest, request, findings)...)
	}
	for _, other := range c.alternatives(likeliest, request) {
		if !slices.ContainsFunc(c.admitIn(ctx, other, request), Finding.isCertainRefusal) {
			doubtRefusals(findings, other.doubt)
			break
		}
	}
	doubtRefusals(findings, cmp.Or(c.unreadMutators[request.Namespace], c.unreadMutators[""]))
	return findings
}

// refusedClientSide returns the refusals that only the last-applied annotation causes, if the apply strategy is not known.
func (c *Chain) refusedClientSide(ctx context.Context, assumed scenario, request Request, earlier []Finding) []Finding {
	if request.Strategy != deploy.UnknownStrategy || !c.readsAnnotations {
		return nil
	}
	assumed.isClientSide = true
	findings := slices.DeleteFunc(c.admitIn(ctx, assumed, request), func(f Finding) bool {
		return !f.isCertainRefusal() || slices.ContainsFunc(earlier, func(other Finding) bool { return other.Message == f.Message })
	})
	doubtRefusals(findings, "only a client-side apply is refused, and apply is not set")
	return findings
}

func doubtRefusals(findings []Finding, reason string) {
	for i := range findings {
		if findings[i].Effect == Refused {
			findings[i].AddDoubt(reason)
		}
	}
}

func (c *Chain) admitIn(ctx context.Context, assumed scenario, request Request) (findings []Finding) {
	apiserver.Emulate(assumed.minor, func() {
		own := c.start(assumed, request)
		if own == nil {
			return
		}
		findings = own.run(ctx)
		for _, child := range own.children() {
			for _, found := range child.run(ctx) {
				if !slices.ContainsFunc(findings, found.repeats) {
					findings = append(findings, child.ofParent(found, own))
				}
			}
		}
	})
	return findings
}

// repeats reports whether a policy says no more about a Pod than it has said about the workload.
func (f Finding) repeats(earlier Finding) bool {
	isSamePolicy := f.Policy != "" && earlier.Policy == f.Policy && earlier.Target == Itself
	return isSamePolicy && earlier.Effect == f.Effect && (earlier.isCertainRefusal() || !f.isCertainRefusal())
}
