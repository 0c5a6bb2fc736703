package server

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

var laterFields = &rule.Rule{
	ID:      "server/later-fields",
	Summary: "A field must exist in the cluster's version of Kubernetes.",
	Reason: "To an earlier release it is an unknown field: a server-side apply refuses it, and a client-side apply drops it. " +
		"The fields that came with 1.34 or later are known. Nothing is said unless kubeVersion is.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/api/testdata/README.md",
	WayOut:   "Remove the field until the cluster is upgraded, or set unknownFields to drop or keep.",
	Phase:    rule.Store,
	Run: func(pass *rule.Pass) {
		for _, site := range findLaterFields(pass) {
			const cause = "unknown field: it came with Kubernetes 1.%d, and the cluster is %s"
			since, version := site.Shape.SinceMinor, pass.Cluster.KubeVersion
			switch {
			case !pass.Object.At(site.Path).Exists:
			case pass.Settings.UnknownFields == config.DropUnknown:
				dropUnknown(pass, site.Field, fmt.Sprintf(cause, since, version))
			case pass.Settings.UnknownFields == config.KeepUnknown:
				pass.Report(site.Field, rule.Warning(cause, since, version).OfKey())
			default:
				pass.Report(site.Field, rule.Error(cause, since, version).OfKey().AsRefusal().Except(rule.ClientSideTakesIt))
			}
		}
	},
}

// findLaterFields leaves out the status, which an apply cannot set.
func findLaterFields(pass *rule.Pass) []schema.Site {
	if pass.Cluster.KubeVersion == "" || !pass.Kind().Builtin {
		return nil
	}
	return pass.FindInSchema(func(s *schema.Site) bool { return pass.Cluster.Server.Predates(s.Shape) && !s.Path.Under("status") })
}

func isLaterField(pass *rule.Pass, path manifest.Path) bool {
	shape := pass.Kind().Shape
	return slices.ContainsFunc(path, func(step manifest.Step) bool {
		if shape != nil && step.IsIndex {
			shape = shape.Element
		} else if shape != nil {
			shape = shape.Child(step.Key)
		}
		return pass.Cluster.Server.Predates(shape)
	})
}
