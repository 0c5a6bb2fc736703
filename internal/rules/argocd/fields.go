package argocd

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
)

const argoCDUpstream = "Argo CD 3.5 and Kubernetes 1.34"

var aggregatedRules = &rule.Rule{
	ID:      "argocd/aggregated-rules",
	Summary: "Removes empty rules from an aggregated ClusterRole, and warns of others.",
	Reason: "A controller overwrites the rules of a ClusterRole that has an aggregationRule. A manifest that states them, even as [], " +
		"is OutOfSync in every diff mode, and a sync takes the permissions away until the controller puts them back. " +
		"The first client-side apply without rules does so one last time.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/diffing.md",
	WayOut:   "Leave rules out. Put the permissions into another ClusterRole, with labels that the aggregationRule selects.",
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindClusterRole},
	Run: func(pass *rule.Pass) {
		switch rules := pass.Get("rules"); {
		case !rules.Exists || pass.Get("aggregationRule").Map() == nil:
		case rules.IsBlankList():
			pass.Remove(rules, rule.Warning("removed the empty rules, which the aggregation controller fills in; the first client-side apply without them clears the live ones until it does"))
		default:
			pass.Report(rules, rule.Warning("the aggregation controller overwrites these rules, so they grant nothing and the role stays OutOfSync"))
		}
	},
}

var injectedCABundle = &rule.Rule{
	ID:      "argocd/injected-ca-bundle",
	Summary: "Removes an empty or placeholder caBundle that an injector fills in.",
	Reason: "cert-manager and OpenShift write the CA into an object that carries their annotation. A stated stand-in such as Cg== is then OutOfSync in every diff mode, " +
		"and a sync puts it back and breaks the webhook for a moment. " +
		"The first client-side apply without it does so one last time. A caBundle that holds a certificate stays.",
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
			if bundle := holder.Get("caBundle"); isPlaceholderBundle(bundle) {
				pass.Remove(bundle, rule.Warning("removed a caBundle that holds no certificate, since %s has it filled in; the first client-side apply without it clears the live one until then", injector))
			}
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
	for _, flag := range []string{"cert-manager.io/inject-apiserver-ca", "service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle"} {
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
