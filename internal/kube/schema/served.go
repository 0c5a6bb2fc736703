package schema

import (
	"cmp"
	"fmt"

	kubeversion "k8s.io/apimachinery/pkg/version"
)

// Plural returns the kind's name in a URL.
func (c *CRD) Plural() string {
	return c.object.Get("spec", "names", "plural").Text()
}

// Deprecation returns the warning that the server gives for a version, or "".
func (c *CRD) Deprecation(name string) string {
	var warning, successor string
	isDeprecated := false
	for _, version := range c.object.Get("spec", "versions").Items() {
		switch other := version.Get("name").Text(); {
		case other == name:
			isDeprecated, warning = version.Get("deprecated").IsTrue(), version.Get("deprecationWarning").Text()
		case version.Get("served").IsTrue() && !version.Get("deprecated").IsTrue() && kubeversion.CompareKubeAwareVersionStrings(cmp.Or(successor, name), other) < 0:
			successor = other
		}
	}
	if !isDeprecated {
		return ""
	}
	usual := fmt.Sprintf("%s/%s %s is deprecated", c.Kind.Group, name, c.Kind.Kind)
	if successor != "" {
		usual += fmt.Sprintf("; use %s/%s %s", c.Kind.Group, successor, c.Kind.Kind)
	}
	return cmp.Or(warning, usual)
}
