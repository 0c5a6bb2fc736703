package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var nodePort = &rule.Rule{
	ID:      "workload/node-port",
	Summary: "Warns of a node port outside 30000 to 32767, or one that another Service has.",
	Reason: "The server refuses both when it allocates the port, which a dry run does not show. The range is a flag of the server, so " +
		"the rule takes it to be wider if the cluster or the base revision has a Service with a port outside it.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/registry/core/service/portallocator/allocator.go",
	WayOut:   "Choose a free port in the range, or leave nodePort out. If the cluster has another range, exempt the Service from this rule.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Service},
	Run: func(pass *rule.Pass) {
		for _, at := range nodePortsOf(pass.Object) {
			port, _ := at.Int()
			switch holder := firstHolders(pass)[port]; {
			case isUnusual(at) && !hasWiderRange(pass):
				const message = "the node port %d is outside 30000 to 32767, so the server refuses it unless it has another range"
				pass.Report(at, rule.Warning(message, port).With(finding.FailsSync))
			case holder != nil && !mayBeSame(holder, pass.Object) && pass.Schedule(pass.Object).Stays:
				const message = "%s has the node port %d too, so the server refuses the one that comes second"
				pass.Report(at, rule.Warning(message, holder.Ref(), port).With(finding.FailsSync))
			}
		}
	},
}

func mayBeSame(a, b *manifest.Object) bool {
	return a.Name() == b.Name() && inventory.MayShareNamespace(a.LiveNamespace(), b.LiveNamespace())
}

// nodePortsOf leaves out what validation refuses.
func nodePortsOf(service *manifest.Object) []manifest.Field {
	const highest = 65535
	spec := service.Get("spec")
	if kind := spec.Get("type").Text(); kind != "NodePort" && kind != "LoadBalancer" {
		return nil
	}
	return slices.DeleteFunc(spec.Select("ports[].nodePort", "healthCheckNodePort"), func(at manifest.Field) bool {
		port, _ := at.Int()
		return port < 1 || port > highest
	})
}

func isUnusual(at manifest.Field) bool {
	const first, last = 30000, 32767
	port, _ := at.Int()
	return port < first || port > last
}

func hasWiderRange(pass *rule.Pass) bool {
	inBase := pass.Base.Objects().OfKind(inventory.Service)
	return slices.ContainsFunc(slices.Concat(inBase, checks.Live(pass, inventory.Service).OfKind(inventory.Service)),
		func(service *manifest.Object) bool { return slices.ContainsFunc(nodePortsOf(service), isUnusual) })
}

// firstHolders prefers a Service that had the port in the base revision, so that the one which the change adds is reported.
func firstHolders(pass *rule.Pass) map[int64]*manifest.Object {
	return inventory.Memo(pass.Objects, "node ports", func() map[int64]*manifest.Object {
		holders, isHeldSinceBase := map[int64]*manifest.Object{}, map[int64]bool{}
		for _, service := range pass.Objects.OfKind(inventory.Service) {
			for _, at := range nodePortsOf(service) {
				port, _ := at.Int()
				old := pass.Base.Previous(service)
				hadIt := old != nil && slices.ContainsFunc(nodePortsOf(old), func(was manifest.Field) bool { return was.Value == at.Value })
				if pass.Schedule(service).Stays && (holders[port] == nil || (hadIt && !isHeldSinceBase[port])) {
					holders[port], isHeldSinceBase[port] = service, hadIt
				}
			}
		}
		return holders
	})
}
