package argocd

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

const argoCDUpstream = "Argo CD 3.5 and Kubernetes 1.34"

var aggregatedRules = &rule.Rule{
	ID:      "argocd/aggregated-rules",
	Summary: "Removes empty rules from an aggregated ClusterRole, and warns of others.",
	Reason: "A controller overwrites the rules of a ClusterRole that has an aggregationRule. A manifest that states them, even as [], " +
		"is OutOfSync in every diff mode, and a sync takes the permissions away until the controller puts them back.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/diffing.md",
	WayOut:   "Leave rules out. Put the permissions into another ClusterRole, with labels that the aggregationRule selects.",
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindClusterRole},
	Run: func(pass *rule.Pass) {
		switch rules := pass.Get("rules"); {
		case !rules.Exists || pass.Get("aggregationRule").Map() == nil:
		case rules.IsBlankList():
			pass.Remove(rules, rule.Edit{
				Finding: rule.Info("removed the empty rules, which the aggregation controller fills in"),
				Flaw:    rule.Flaw{Cause: "the aggregation controller fills in these empty rules", Effect: rule.AlwaysDrifts, Holds: comparesRules},
			})
		default:
			const message = "the aggregation controller overwrites these rules, so they grant nothing and the role stays OutOfSync"
			pass.Report(rules, rule.Warning(message).With(finding.Drifts))
		}
	},
}

func comparesRules(pass *rule.Pass) bool {
	argoCD := installationOf(pass)
	return argoCD == nil || !argoCD.IgnoresAggregatedRoles
}

var injectedCABundle = &rule.Rule{
	ID:      "argocd/injected-ca-bundle",
	Summary: "Removes an empty or placeholder caBundle that an injector fills in.",
	Reason: "cert-manager and OpenShift write the CA into an object that carries their annotation. A stated stand-in such as Cg== is then " +
		"OutOfSync in every diff mode, and a sync puts it back and breaks the webhook for a moment. A caBundle that holds a certificate stays.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/diffing.md",
	WayOut:   "Leave caBundle out of the source.",
	Phase:    rule.Adjust,
	Kinds: []schema.GroupKind{
		{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		{Group: "apiregistration.k8s.io", Kind: "APIService"},
	},
	Run: func(pass *rule.Pass) {
		injector := caInjectorOf(pass.Object)
		if injector == "" {
			return
		}
		for _, holder := range pass.Get().Select("webhooks[].clientConfig", "spec.conversion.webhook.clientConfig", "spec") {
			bundle := holder.Get("caBundle")
			if !isPlaceholderBundle(bundle) {
				continue
			}
			flaw := rule.Flaw{Cause: injector + " has this caBundle overwritten", Effect: rule.AlwaysDrifts}
			if bundle.IsBlankText() {
				flaw.Effect, flaw.Strategy = rule.Drifts, deploy.ClientSide
			}
			removed := rule.Info("removed a caBundle that holds no certificate, since %s has it filled in", injector)
			pass.Remove(bundle, rule.Edit{Finding: removed, Flaw: flaw})
		}
	},
}

// caInjectorOf returns the annotation that asks for a CA to be injected, or "".
func caInjectorOf(o *manifest.Object) string {
	for _, source := range []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"} {
		if o.Annotation(source) != "" {
			return source
		}
	}
	for _, flag := range []string{
		"cert-manager.io/inject-apiserver-ca", "service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle",
	} {
		if o.Annotation(flag) == "true" {
			return flag
		}
	}
	return ""
}

func isPlaceholderBundle(bundle manifest.Field) bool {
	if bundle.Text() == "" {
		return bundle.Exists && bundle.IsBlankText()
	}
	// Text that is not base64 may be a certificate that someone forgot to encode, or broke into indented lines.
	decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(bundle.Text()), ""))
	const marker = "-----BEGIN"
	return !strings.Contains(string(decoded), marker) && !strings.Contains(bundle.Text(), marker)
}
