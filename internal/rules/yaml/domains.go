package yaml

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

var misspelledDomain = &rule.Rule{
	ID:      "yaml/misspelled-domain",
	Summary: "Warns of a label, annotation or selector whose prefix is a letter away from kubernetes.io or another well-known one.",
	Reason: "Any prefix is valid, so with kuberentes.io an annotation is read by nothing, and a selector matches nothing. The rule " +
		"looks at every key of every kind, and at the values of key and topologyKey.",
	Upstream: rule.KubernetesUpstream,
	Link:     "https://kubernetes.io/docs/reference/labels-annotations-taints/",
	WayOut:   "Correct the prefix. In the selector of a live workload it cannot be changed, so exempt the object.",
	// It only reports. It runs in Store because Judge would parse every object again.
	Phase: rule.Store,
	Run: func(pass *rule.Pass) {
		if pass.Object.Kind() == schema.CRDKind || !hasMisspelledDomain("", pass.Object.Value()) {
			return
		}
		for _, parent := range pass.Get().MapsBelow() {
			for _, entry := range parent.Entries() {
				if written, meant := misspellingIn(entry.Key(), entry.Value); meant != "" {
					pass.Report(entry, rule.Warning("nothing knows the prefix %s; did you mean %s?", written, meant).OfKey())
				}
			}
		}
	},
}

var knownDomains = []string{"kubernetes.io", "argoproj.io", "cert-manager.io", "prometheus.io", "openshift.io"}

// hasMisspelledDomain is a first look that builds no paths.
func hasMisspelledDomain(key string, value any) bool {
	if _, meant := misspellingIn(key, value); meant != "" {
		return true
	}
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return hasMisspelledDomain("", item) })
	case map[string]any:
		for key, child := range v {
			if hasMisspelledDomain(key, child) {
				return true
			}
		}
	}
	return false
}

// misspellingIn returns the last two parts of the prefix of a map's entry, and the known domain that they nearly are, or "".
func misspellingIn(key string, value any) (written, meant string) {
	if key == "key" || key == "topologyKey" {
		key = manifest.Field{Value: value}.Text()
	}
	prefix, _, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		return "", ""
	}
	written = prefix[strings.LastIndexByte(prefix[:max(strings.LastIndexByte(prefix, '.'), 0)], '.')+1:]
	if slices.Contains(knownDomains, written) {
		return "", ""
	}
	for _, domain := range knownDomains {
		isClose := len(written) >= len(domain)-1 && len(written) <= len(domain)+1 && (written[0] == domain[0] || written[2] == domain[2])
		if isClose && inventory.IsTypo(written, domain) {
			return written, domain
		}
	}
	return "", ""
}
