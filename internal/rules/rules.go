// Package rules is the one ordered list of the groups of rules.
package rules

import (
	"maps"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/rules/admission"
	"github.com/preadmit/preadmit/internal/rules/argocd"
	"github.com/preadmit/preadmit/internal/rules/configmap"
	"github.com/preadmit/preadmit/internal/rules/helm"
	"github.com/preadmit/preadmit/internal/rules/kustomize"
	"github.com/preadmit/preadmit/internal/rules/operators"
	"github.com/preadmit/preadmit/internal/rules/preadmit"
	"github.com/preadmit/preadmit/internal/rules/rbac"
	"github.com/preadmit/preadmit/internal/rules/references"
	"github.com/preadmit/preadmit/internal/rules/repair"
	serverrules "github.com/preadmit/preadmit/internal/rules/server"
	"github.com/preadmit/preadmit/internal/rules/update"
	"github.com/preadmit/preadmit/internal/rules/workload"
	"github.com/preadmit/preadmit/internal/rules/writers"
	"github.com/preadmit/preadmit/internal/rules/yaml"
)

// Groups are in the order in which their rules run within a phase.
var Groups = slices.Concat(
	[]*rule.Group{
		preadmit.Group,
		yaml.Group,
		helm.Group,
		kustomize.Group,
		repair.Group,
		serverrules.Group,
		update.Group,
		admission.Group,
		workload.Group,
		configmap.Group,
		rbac.Group,
		references.Group,
		writers.Group,
	},
	operators.Groups,
	// argocd/large-objects measures an object after every other edit.
	[]*rule.Group{argocd.Group},
)

// All lists the rules in the order in which they run.
var All = rule.NewSet(Groups)

// Assumptions gathers what the groups know of their operators' kinds.
func Assumptions() apiserver.Assumptions {
	assumed := apiserver.Assumptions{Outlines: schema.Outlines{}, Webhooks: map[kschema.GroupKind]func(map[string]any){}}
	for _, group := range Groups {
		if group.Defaults != nil {
			assumed.Defaults = append(assumed.Defaults, group.Defaults()...)
		}
		if group.Outlines != nil {
			maps.Copy(assumed.Outlines, group.Outlines())
		}
		maps.Copy(assumed.Webhooks, group.Webhooks)
	}
	return assumed
}
