package externalsecrets

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var storeRef = &rule.Rule{
	ID:      "external-secrets/store-ref",
	Summary: "Warns of an ExternalSecret that names no store, the wrong kind of store, or one that excludes its namespace.",
	Reason: "A secretStoreRef with no kind means a SecretStore of the same namespace, and never a ClusterSecretStore. A " +
		"ClusterSecretStore with conditions serves only the namespaces that meet one. An absent store is reported if the change takes it away, " +
		"if the input has a similar name, or if plan finds that nothing makes a SecretStore.",
	Upstream: upstream,
	Link:     source + "pkg/controllers/secretstore/client_manager.go",
	WayOut:   "Correct the store's name or kind, or add the namespace to its conditions.",
	Phase:    rule.Judge,
	Kinds:    externalSecrets,
	Reads:    slices.Concat(stores.Kinds(), checks.LookupKinds, []schema.GroupKind{inventory.Namespace}),
	Run:      withSpec(checkStoreRefs),
}

func checkStoreRefs(pass *rule.Pass, spec manifest.Field) {
	references := spec.Select("data[].sourceRef.storeRef", "dataFrom[].sourceRef.storeRef")
	usesDefaultStore := func(entry manifest.Field) bool { return entry.Map() != nil && !entry.Get("sourceRef").IsSet() }
	if slices.ContainsFunc(spec.Select("data[]", "dataFrom[]"), usesDefaultStore) {
		shared := spec.Get("secretStoreRef")
		references = append(references, shared)
		if shared.Get("name").IsBlankText() {
			pass.Report(shared, rule.Warning("no store is named for the entries without a sourceRef, so "+neverWritten))
		}
	}
	namespace := pass.Object.LiveNamespace()
	for _, reference := range references {
		name, kind := reference.Get("name"), reference.Get("kind").Text()
		stores.CheckReference(pass, name, kind, neverWritten)
		store := stores.Find(pass, name.Text(), kind)
		if store == nil || kind != stores.ClusterScoped.Kind || namespace == "" {
			continue
		}
		conditions := store.Get("spec", "conditions").Items()
		isMet := slices.ContainsFunc(conditions, func(condition manifest.Field) bool { return mayMeet(pass, condition, namespace) })
		if len(conditions) > 0 && !isMet {
			finding := rule.Warning("the namespace %q meets no condition of %s, so "+neverWritten, namespace, store.Ref())
			checks.Report(pass, name, finding, append(checks.TextsBelow(conditions...), namespace)...)
		}
	}
}

func mayMeet(pass *rule.Pass, condition manifest.Field, namespace string) bool {
	if selector := condition.Get("namespaceSelector"); selector.IsSet() && pass.Objects.MaySelectNamespace(selector, namespace) {
		return true
	}
	mayMatch := func(pattern string) bool {
		matches, err := regexp.MatchString(pattern, namespace)
		return matches || err != nil
	}
	return slices.Contains(condition.Get("namespaces").Texts(), namespace) ||
		slices.ContainsFunc(condition.Get("namespaceRegexes").Texts(), mayMatch)
}

var storeSpec = &rule.Rule{
	ID:      "external-secrets/store",
	Summary: "A store's conditions must parse, and a SecretStore cannot use another namespace's credentials.",
	Reason: "The webhook refuses a namespaceRegexes entry that does not compile. On a SecretStore the controller ignores conditions. " +
		"There, a reference to a Secret or ServiceAccount of another namespace is refused for most providers, and read from the store's own " +
		"namespace for the rest.",
	Upstream: upstream,
	Link:     source + "apis/externalsecrets/v1/secretstore_validator.go",
	WayOut:   "Correct the field, or use a ClusterSecretStore.",
	Phase:    rule.Judge,
	Kinds:    stores.Kinds(),
	Run:      withSpec(checkStore),
}

func checkStore(pass *rule.Pass, spec manifest.Field) {
	for _, pattern := range spec.Select("conditions[].namespaceRegexes[]") {
		if _, err := regexp.Compile(pattern.Text()); err != nil {
			webhookOf(pass).Refuses(pattern, "%q is not a regular expression", pattern.Text())
		}
	}
	if pass.Object.Kind().GroupKind() != stores.Namespaced {
		return
	}
	if conditions := spec.Get("conditions"); conditions.Len() > 0 {
		pass.Report(conditions, rule.Warning("conditions restrict only a ClusterSecretStore, and do nothing here"))
	}
	home := pass.Object.LiveNamespace()
	// A provider's own settings may have a namespace too, such as Vault's, but never beside a name.
	for _, reference := range spec.Get("provider").MapsBelow("caProvider", "headers") {
		namespace := reference.Get("namespace")
		if reference.Get("name").Text() != "" && !inventory.MayShareNamespace(home, namespace.Text()) {
			checks.Report(pass, namespace, rule.Warning("a SecretStore of %q cannot read from %q, so it is refused or looks in its own namespace",
				home, namespace.Text()), home)
		}
	}
}
