package tor

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var serviceName = &rule.Rule{
	ID:      "tor/name",
	Summary: "An onion service's name must leave room for the Services named after it.",
	Reason: "The controller adds -tor-svc to the name, after -tor-obb-N for a balanced service. With a dot, or more than 55 characters " +
		"(45 when balanced), that Service is refused and tor is never started. From 48 characters (38) on, only the metrics Service is " +
		"refused, which comes after tor is started, so that is a warning. A leading digit is refused before Kubernetes 1.36, and is a warning " +
		"when the cluster's version is not given.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_service.go",
	WayOut:   "Choose a shorter name that starts with a letter and has no dot. Set privateKeySecret.name to keep an existing address.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Run: withSpec(func(pass *rule.Pass, _ manifest.Field) {
		backend := ""
		if isBalanced(pass.Object) {
			backend = "-tor-obb-1"
		}
		isRefused := checks.CheckGeneratedServiceName(pass, backend+"-tor-svc")
		name := pass.Get("metadata", "name")
		metrics := backend + "-tor-metrics-svc"
		if longest := validation.DNS1035LabelMaxLength - len(metrics); !isRefused && len(name.Text()) > longest {
			pass.Report(name, rule.Warning("the operator's Service %s%s is refused: this name has %d characters, and may have %d; "+
				"tor starts, but has no metrics and every reconcile fails", name.Text(), metrics, len(name.Text()), longest))
		}
	}),
}

var podTemplate = &rule.Rule{
	ID:      "tor/pod-template",
	Summary: "An onion service's Pod template must leave the controller's own parts alone.",
	Reason: "The controller appends its containers and volumes to the template without merging, so one of the same name gets the " +
		"Deployment refused. It overwrites serviceAccountName, and the CRD prunes everything under the template's metadata; those are warnings.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_deployment.go",
	WayOut:   "Rename or remove the entry. The tor container's resources go under template.resources.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		checkTemplate(pass, spec.Get("template"), []string{"tor"}, []string{"private-key", "authorized-clients"})
		if isBalanced(pass.Object) {
			checkTemplate(pass, pass.Get("spec", "balancerTemplate"), []string{"tor", "onionbalance"},
				[]string{"private-key", "tor-config", "ob-secret", "onionbalance-config"})
		}
	}),
}

func checkTemplate(pass *rule.Pass, template manifest.Field, containers, volumes []string) {
	reserve := func(what string, reserved []string, patterns ...string) {
		for _, name := range template.Get("spec").Select(patterns...) {
			if slices.Contains(reserved, name.Text()) {
				pass.Report(name, rule.Error("the controller adds a %s named %s too, so its Deployment is refused", what, name.Text()))
			}
		}
	}
	reserve("container", containers, "containers[].name", "initContainers[].name")
	reserve("volume", volumes, "volumes[].name")
	for _, entry := range template.Get("metadata").Entries() {
		if entry.Len() > 0 || entry.Text() != "" {
			pass.Report(entry, rule.Warning("the CRD prunes the template's metadata, so the Pods do not get this").WayOut("Remove it."))
		}
	}
	if account := template.Get("spec", "serviceAccountName"); account.Text() != "" {
		pass.Report(account, rule.Warning("the controller overwrites serviceAccountName with an account of its own").WayOut("Remove it."))
	}
}
