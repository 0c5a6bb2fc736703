package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

var onionName = &Rule{
	ID:      "tor/name",
	Summary: "An onion service's name must leave room for the Services named after it.",
	Reason: "The controller adds -tor-svc to the name, after -tor-obb-N for a balanced service. With a dot, or more than 55 characters (45 when balanced), that Service is refused " +
		"and tor is never started. From 48 characters (38) on, only the metrics Service is refused, which comes after tor is started, so that is a warning. " +
		"A leading digit is refused before Kubernetes 1.36, and is a warning when the cluster's version is not given.",
	Upstream: torUpstream,
	WayOut:   "Choose a shorter name that starts with a letter and has no dot. Set privateKeySecret.name to keep an existing address.",
	kinds:    onionKinds,
	apply: forOnionSpec(func(c *Context, _ manifest.Field) {
		backend, name := "", c.Get("metadata", "name")
		if isBalanced(c.Object) {
			backend = "-tor-obb-1"
		}
		metrics := backend + "-tor-metrics-svc"
		if longest := validation.DNS1035LabelMaxLength - len(metrics); !c.checkGeneratedServiceName(backend+"-tor-svc") && len(name.Text()) > longest {
			c.Report(name, Warning("the operator's Service %s%s is refused: this name has %d characters, and may have %d; tor starts, but has no metrics and every reconcile fails",
				name.Text(), metrics, len(name.Text()), longest))
		}
	}),
}

var onionPodTemplate = &Rule{
	ID:      "tor/pod-template",
	Summary: "An onion service's Pod template must leave the controller's own parts alone.",
	Reason: "The controller appends its containers and volumes to the template without merging, so one of the same name gets the Deployment refused. " +
		"It overwrites serviceAccountName, and the CRD prunes everything under the template's metadata; those are warnings.",
	Upstream: torUpstream,
	WayOut:   "Rename or remove the entry. The tor container's resources go under template.resources.",
	kinds:    onionKinds,
	apply: forOnionSpec(func(c *Context, spec manifest.Field) {
		c.checkOnionTemplate(spec.Get("template"), []string{"tor"}, []string{"private-key", "authorized-clients"})
		if isBalanced(c.Object) {
			c.checkOnionTemplate(c.Get("spec", "balancerTemplate"), []string{"tor", "onionbalance"},
				[]string{"private-key", "tor-config", "ob-secret", "onionbalance-config"})
		}
	}),
}

func (c *Context) checkOnionTemplate(template manifest.Field, containers, volumes []string) {
	reserve := func(what string, reserved []string, patterns ...string) {
		for _, name := range fieldsAt(template.Get("spec"), patterns...) {
			if slices.Contains(reserved, name.Text()) {
				c.Report(name, Error("the controller adds a %s named %s too, so its Deployment is refused", what, name.Text()))
			}
		}
	}
	reserve("container", containers, "containers[].name", "initContainers[].name")
	reserve("volume", volumes, "volumes[].name")
	for _, entry := range template.Get("metadata").Entries() {
		if entry.Len() > 0 || entry.Text() != "" {
			c.Report(entry, Warning("the CRD prunes the template's metadata, so the Pods do not get this").WayOut("Remove it."))
		}
	}
	if account := template.Get("spec", "serviceAccountName"); account.Text() != "" {
		c.Report(account, Warning("the controller overwrites serviceAccountName with an account of its own").WayOut("Remove it."))
	}
}
