// Package rules is the one ordered list of the groups of rules.
package rules

import (
	"maps"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/rules/admission"
	"github.com/preadmit/preadmit/internal/rules/argocd"
	"github.com/preadmit/preadmit/internal/rules/helm"
	"github.com/preadmit/preadmit/internal/rules/operators/certmanager"
	"github.com/preadmit/preadmit/internal/rules/operators/externalsecrets"
	"github.com/preadmit/preadmit/internal/rules/operators/gatewayapi"
	"github.com/preadmit/preadmit/internal/rules/operators/grafanaagent"
	"github.com/preadmit/preadmit/internal/rules/operators/keda"
	"github.com/preadmit/preadmit/internal/rules/operators/otel"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
	"github.com/preadmit/preadmit/internal/rules/operators/tor"
	"github.com/preadmit/preadmit/internal/rules/preadmit"
	"github.com/preadmit/preadmit/internal/rules/references"
	"github.com/preadmit/preadmit/internal/rules/repair"
	serverrules "github.com/preadmit/preadmit/internal/rules/server"
	"github.com/preadmit/preadmit/internal/rules/update"
	"github.com/preadmit/preadmit/internal/rules/workload"
	"github.com/preadmit/preadmit/internal/rules/yaml"
)

// Groups are in the order in which their rules run within a phase.
var Groups = []*rule.Group{
	preadmit.Group,
	yaml.Group,
	helm.Group,
	repair.Group,
	serverrules.Group,
	update.Group,
	admission.Group,
	workload.Group,
	references.Group,
	prometheus.Group,
	otel.Group,
	grafanaagent.Group,
	tor.Group,
	gatewayapi.Group,
	certmanager.Group,
	externalsecrets.Group,
	keda.Group,
	// argocd/large-objects measures an object after every other edit.
	argocd.Group,
}

// All lists the rules in the order in which they run.
var All = rule.NewSet(Groups)

// Assumptions gathers what the groups know of their operators' kinds.
func Assumptions() apiserver.Assumptions {
	assumed := apiserver.Assumptions{Webhooks: map[kschema.GroupKind]func(map[string]any){}}
	for _, group := range Groups {
		if group.Defaults != nil {
			assumed.Defaults = append(assumed.Defaults, group.Defaults()...)
		}
		maps.Copy(assumed.Webhooks, group.Webhooks)
	}
	return assumed
}
