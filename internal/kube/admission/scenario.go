package admission

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/internal/deploy"
)

// scenario is one set of assumptions about what is not known of the cluster and the deployer.
// A refusal is certain only if no other scenario admits the request.
type scenario struct {
	minor uint
	// namespace is nil if the Namespace is not known.
	namespace *corev1.Namespace
	// withoutToken says that the ServiceAccount turns off the mounting of its token.
	withoutToken bool
	// isReversed takes limit ranges and mutating policies from the last to the first.
	isReversed bool
	// isClientSide adds the last-applied annotation.
	isClientSide bool
	marks        []deploy.Mark
	// doubt is the reason to give if this scenario admits what the likeliest one refuses.
	doubt string
}

func (c *Chain) likeliest(request Request) scenario {
	_, newest := c.config.Cluster.Server.Releases()
	return scenario{
		minor:        newest,
		namespace:    c.namespaces.byName[request.Namespace].merged,
		isClientSide: request.Strategy == deploy.ClientSide,
		marks:        slices.DeleteFunc(slices.Clone(request.Marks), func(m deploy.Mark) bool { return m.Doubt != "" }),
	}
}

// alternatives changes one assumption at a time.
func (c *Chain) alternatives(likeliest scenario, request Request) []scenario {
	var others []scenario
	add := func(doubt string, change func(*scenario)) {
		other := likeliest
		other.doubt = doubt
		change(&other)
		others = append(others, other)
	}
	if oldest, newest := c.config.Cluster.Server.Releases(); oldest != newest {
		add(fmt.Sprintf("Kubernetes 1.%d admits it, and kubeVersion is not set", oldest), func(s *scenario) { s.minor = oldest })
	}
	if applied := c.namespaces.byName[request.Namespace].applied; applied != nil {
		add("applying the Namespace may remove a label or annotation that this rests on", func(s *scenario) { s.namespace = applied })
	}
	if c.hasPolicies && request.makesPods() {
		add("the ServiceAccount may turn off the volume with its token", func(s *scenario) { s.withoutToken = true })
	}
	if c.dependsOnOrder {
		add("the server takes limit ranges and mutating policies in no fixed order", func(s *scenario) { s.isReversed = true })
	}
	if !c.hasPolicies && len(c.mutators) == 0 {
		return others
	}
	if request.Strategy == deploy.UnknownStrategy {
		add("a client-side apply, which adds an annotation, is admitted, and apply is not set", func(s *scenario) { s.isClientSide = true })
	}
	for _, mark := range request.Marks {
		if mark.Doubt == "" {
			continue
		}
		with := append(slices.Clone(likeliest.marks), mark)
		add(mark.Doubt, func(s *scenario) { s.marks = with })
		if mark.Replaces != "" {
			instead := slices.DeleteFunc(slices.Clone(with), func(m deploy.Mark) bool { return m.Key == mark.Replaces })
			add(mark.Doubt, func(s *scenario) { s.marks = instead })
		}
	}
	return others
}
