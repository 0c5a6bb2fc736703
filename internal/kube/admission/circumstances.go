package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/internal/deploy"
)

// circumstances is one answer to each question about the cluster that is open and that a verdict may turn on.
// A refusal is sure only if no other answer lets the request through.
type circumstances struct {
	minor uint
	// namespace is nil if the Namespace is not known.
	namespace *corev1.Namespace
	// withoutToken says that the ServiceAccount turns off the mounting of its token.
	withoutToken bool
	// isReversed takes limit ranges and mutating policies from the last to the first.
	isReversed bool
	marks      marks
	// because is the doubt, if these circumstances let the request through.
	because string
}

func (c *Chain) likeliest(request Request) circumstances {
	_, newest := c.guards.Cluster.Server.Releases()
	return circumstances{
		minor: newest, namespace: c.namespaces.known[request.Namespace].merged,
		marks: marks{lastApplied: request.Strategy == deploy.ClientSide, trackingAnnotation: request.Tracking == Tracked},
	}
}

// otherThan changes one answer at a time.
func (c *Chain) otherThan(likeliest circumstances, request Request) []circumstances {
	var others []circumstances
	add := func(because string, change func(*circumstances)) {
		other := likeliest
		other.because = because
		change(&other)
		others = append(others, other)
	}
	if oldest, newest := c.guards.Cluster.Server.Releases(); oldest != newest {
		add(fmt.Sprintf("Kubernetes 1.%d admits it, and kubeVersion is not set", oldest), func(o *circumstances) { o.minor = oldest })
	}
	if applied := c.namespaces.known[request.Namespace].applied; applied != nil {
		add("applying the Namespace may remove a label or annotation that this rests on", func(o *circumstances) { o.namespace = applied })
	}
	if len(c.mutating)+len(c.validating) > 0 && (request.Template != nil || request.Kind == podKind) {
		add("the ServiceAccount may turn off the volume with its token", func(o *circumstances) { o.withoutToken = true })
	}
	if len(c.mutating) > 1 || len(c.limitRanges.in(request.Namespace, request.Destination)) > 1 {
		add("the server takes limit ranges and mutating policies in no fixed order", func(o *circumstances) { o.isReversed = true })
	}
	if len(c.mutating)+len(c.validating)+len(c.mutatingWebhooks) == 0 {
		return others
	}
	if request.Strategy == deploy.UnknownStrategy {
		add("a client-side apply, which adds an annotation, is admitted, and apply is not set", func(o *circumstances) { o.marks.lastApplied = true })
	}
	switch request.Tracking {
	case MayBeTracked:
		add("Argo CD, if it deploys this, adds its tracking annotation", func(o *circumstances) { o.marks.trackingAnnotation = true })
	case Tracked:
		const byLabel = "Argo CD may be set to track by the label " + trackingLabel
		add(byLabel, func(o *circumstances) { o.marks.trackingLabel = true })
		add(byLabel, func(o *circumstances) { o.marks.trackingLabel, o.marks.trackingAnnotation = true, false })
	}
	return others
}
