package config

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// ArgoCDVersion is a release of Argo CD. Its zero value is not known, and counts as [NewestArgoCD].
type ArgoCDVersion struct{ Major, Minor uint }

// NewestArgoCD is the latest release whose behaviour is modelled.
var NewestArgoCD = ArgoCDVersion{3, 5}

// ParseArgoCDVersion reads 3.4, v3.4.3 or v3.5.0-rc1.
func ParseArgoCDVersion(text string) (ArgoCDVersion, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() < 2 {
		return ArgoCDVersion{}, fmt.Errorf("%q is not a version of Argo CD such as 3.4 or v3.4.3", text)
	}
	return ArgoCDVersion{parsed.Major(), parsed.Minor()}, nil
}

// AtLeast reports whether this is the given release or a later one.
func (v ArgoCDVersion) AtLeast(major, minor uint) bool {
	v = cmp.Or(v, NewestArgoCD)
	return v.Major > major || (v.Major == major && v.Minor >= minor)
}

func (v ArgoCDVersion) String() string {
	v = cmp.Or(v, NewestArgoCD)
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}
