package externalsecrets

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var secretSpec = &rule.Rule{
	ID:      "external-secrets/spec",
	Summary: "An ExternalSecret must be one that the operator's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: neither data nor dataFrom, a deletionPolicy that does not go with the " +
		"creationPolicy, and a refreshInterval in days. Recent releases also refuse a repeated secretKey, a dataFrom entry with no source or " +
		"two, and a template for a token or for another part of the Secret; those are warnings.",
	Upstream: upstream,
	Link:     source + "apis/externalsecrets/v1/externalsecret_validator.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    specKinds,
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		webhook := webhookOf(pass)
		checkSources(webhook, spec)
		checkTarget(webhook, spec.Get("target"))
		if interval := spec.Get("refreshInterval"); interval.Text() != "" {
			webhook.Duration(interval)
		}
	}),
}

func checkSources(webhook checks.Webhook, spec manifest.Field) {
	if spec.Get("data").IsBlankList() && spec.Get("dataFrom").IsBlankList() {
		webhook.Refuses(spec.Get("data"), "there is neither data nor dataFrom")
	}
	for _, repeat := range checks.Duplicates(spec.Select("data[].secretKey")) {
		if cmp.Or(spec.Get("target", "deletionPolicy").Text(), "Retain") == "Retain" {
			webhook.MayRefuse(repeat, "two entries write the secretKey %q", repeat.Text())
		}
	}
	for _, entry := range spec.Select("dataFrom[]") {
		sources := entry.Select("extract", "find", "sourceRef.generatorRef")
		from := entry.Get("sourceRef")
		switch {
		case len(sources) > 1:
			webhook.MayRefuse(sources[1], "%s and %s are set together", sources[0].Key(), sources[1].Key())
		case len(sources) == 0 && !from.IsSet():
			webhook.MayRefuse(entry, "the entry has none of extract, find and sourceRef")
		case from.IsSet() && len(from.Select("generatorRef", "storeRef")) == 0:
			webhook.MayRefuse(from, "sourceRef has neither generatorRef nor storeRef")
		}
	}
}

func checkTarget(webhook checks.Webhook, target manifest.Field) {
	creation, deletion := target.Get("creationPolicy").Text(), target.Get("deletionPolicy")
	forbiddenCreations := map[string][]string{"Delete": {"Merge", "None", "CreateOrMerge"}, "Merge": {"None"}}
	if slices.Contains(forbiddenCreations[deletion.Text()], creation) {
		webhook.Refuses(deletion, "deletionPolicy %s is set with creationPolicy %s", deletion.Text(), creation)
	}
	template := target.Get("template")
	kind := corev1.SecretType(template.Get("type").Text())
	namesAccount := template.Get("metadata", "annotations", corev1.ServiceAccountNameKey).IsSet()
	if kind == corev1.SecretTypeBootstrapToken || (kind == corev1.SecretTypeServiceAccountToken && namesAccount) {
		webhook.MayRefuse(template.Get("type"), "the template makes a token for the cluster")
	}
	for _, part := range template.Select("templateFrom[].target") {
		if !target.Get("manifest").IsSet() && !slices.Contains([]string{"", "data", "annotations", "labels"}, strings.ToLower(part.Text())) {
			webhook.MayRefuse(part, "%q is none of Data, Annotations and Labels", part.Text())
		}
	}
}

var sharedTarget = &rule.Rule{
	ID:      "external-secrets/shared-target",
	Summary: "Warns of two ExternalSecrets that both own one Secret.",
	Reason: "With the default creationPolicy, Owner, the first to be reconciled gets the Secret. The other fails, and its keys never " +
		"arrive.",
	Upstream: upstream,
	Link:     source + "pkg/controllers/externalsecret/externalsecret_controller.go",
	WayOut:   "Join the two, or give each a target of its own.",
	Phase:    rule.Judge,
	Kinds:    externalSecrets,
	Run: func(pass *rule.Pass) {
		other := checks.EarlierWithSame(pass, "ExternalSecrets by target", func(o *manifest.Object) (inventory.Key, bool) {
			target := o.Get("spec", "target")
			return inventory.SecretMadeBy(o), cmp.Or(target.Get("creationPolicy").Text(), "Owner") == "Owner" && !target.Get("manifest").IsSet()
		})
		if other != nil {
			checks.Report(pass, pass.Get("spec", "target", "name"), rule.Warning("%s owns the Secret %q too, so one of them fails",
				other.Ref(), inventory.SecretMadeBy(other).Name))
		}
	},
}
