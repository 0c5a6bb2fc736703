// Package sealedsecrets holds the rules for Sealed Secrets.
package sealedsecrets

import (
	"embed"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "sealed-secrets", Examples: examples, Rules: []*rule.Rule{scope, data}}

const (
	upstream = "Sealed Secrets 0.36.6"
	source   = "https://github.com/bitnami-labs/sealed-secrets/blob/v0.36.6/pkg/apis/sealedsecrets/v1alpha1/sealedsecret_expansion.go"

	clusterWide   = "sealedsecrets.bitnami.com/cluster-wide"
	namespaceWide = "sealedsecrets.bitnami.com/namespace-wide"
)

var scope = &rule.Rule{
	ID:      "sealed-secrets/scope",
	Summary: "Warns of a SealedSecret that has another name or namespace than it was sealed for.",
	Reason: "By default the name and the namespace are part of the encryption, so after a rename, a move or kustomize's namePrefix the " +
		"controller cannot decrypt it. What it was sealed for is read from its template, or with plan --base from the old object that has " +
		"the same encrypted value.",
	Upstream: upstream,
	Link:     source,
	WayOut:   "Seal it again for this name and namespace, or with kubeseal --scope namespace-wide or cluster-wide.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.SealedSecret},
	Run:      checkScope,
}

// sealOf returns the part of a place that the object's scope binds it to.
func sealOf(o *manifest.Object, place inventory.Key) inventory.Key {
	switch {
	case o.Annotation(clusterWide) == "true":
		return inventory.Key{}
	case o.Annotation(namespaceWide) == "true":
		return inventory.Key{Namespace: place.Namespace}
	}
	return place
}

func checkScope(pass *rule.Pass) {
	o, template := pass.Object, pass.Get("spec", "template", "metadata")
	own := sealOf(o, inventory.KeyOf(o))
	was := inventory.Key{Namespace: template.Get("namespace").Text(), Name: template.Get("name").Text()}
	evidence := "its template shows"
	if old := sealedBefore(pass); old != nil {
		was, evidence = sealOf(old, inventory.KeyOf(old)), "the base revision shows"
	}
	const message = "%s that it was sealed for the %s %q, so as %q it cannot be decrypted and no Secret is made"
	isInTemplate := func(scope string) bool { return template.Get("annotations", scope).Text() == "true" }
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case pass.Get("spec", "encryptedData").Len() == 0:
	case own.Name != "" && (isInTemplate(clusterWide) || isInTemplate(namespaceWide)):
		pass.Report(template.Get("annotations"), rule.Warning("the controller reads the scope only from the SealedSecret's own annotations, "+
			"so it cannot decrypt a value that was sealed for this one").WayOut("Repeat the annotation under metadata."))
	case differs(own.Name, was.Name):
		checks.Report(pass, pass.Get("metadata", "name"), rule.Warning(message, evidence, "name", was.Name, own.Name), was.Name)
	case differs(own.Namespace, was.Namespace):
		checks.Report(pass, pass.Get("metadata", "namespace"), rule.Warning(message, evidence, "namespace", was.Namespace, own.Namespace),
			was.Namespace)
	}
}

// sealedBefore returns the object of the base that had one of these values, if that is new here and was not in doubt there.
func sealedBefore(pass *rule.Pass) *manifest.Object {
	if pass.Base.Previous(pass.Object) != nil {
		return nil
	}
	before := pass.Base.Objects()
	byValue := inventory.Memo(before, "SealedSecrets by value", func() map[string]*manifest.Object {
		byValue := map[string]*manifest.Object{}
		for _, old := range before.OfKind(inventory.SealedSecret) {
			for _, value := range old.Get("spec", "encryptedData").TextMap() {
				if value != "" && !manifest.MayBePlaceholder(value) && !checks.WasReported(old, pass.Rule) {
					byValue[value] = old
				}
			}
		}
		return byValue
	})
	for _, value := range pass.Get("spec", "encryptedData").Entries() {
		if old := byValue[value.Text()]; old != nil {
			return old
		}
	}
	return nil
}

var data = &rule.Rule{
	ID:      "sealed-secrets/data",
	Summary: "A SealedSecret's values must be base64, and its templates must parse.",
	Reason: "One value that was pasted wrongly, or was never sealed, keeps the controller from making the Secret at all. " +
		"Nor can it change the type of a Secret that exists.",
	Upstream: upstream,
	Link:     source,
	WayOut:   "Seal the value again with kubeseal, or correct the template.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.SealedSecret},
	Run: checks.Conditions{Outcome: checks.Fails("no Secret is made"), Rows: []checks.Condition{
		{At: "encryptedData", Check: checkValues},
		{Keeps: "template.type", Outcome: checks.Warns("the Secret is not updated any more"), WayOut: "Delete the Secret after the sync."},
		{At: "template.data", Check: checkTemplates, Outcome: checks.Warns("no Secret is made")},
	}}.Run,
}

func checkValues(values manifest.Field, found *checks.Violations) {
	for _, value := range values.Entries() {
		if _, err := base64.StdEncoding.DecodeString(value.Text()); err != nil {
			found.Add(value, "the value is not base64")
		}
	}
}

// checkTemplates blames the map, since a template's own braces would pass for a placeholder.
func checkTemplates(templates manifest.Field, found *checks.Violations) {
	for _, template := range templates.Entries() {
		if _, err := checks.ParseTemplate(template.Text()); err != nil && !checks.TemplateHasPlaceholder(template.Text()) {
			found.Add(templates, "the template of %q does not parse", template.Key())
		}
	}
}
