package linked

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	chart3 "helm.sh/helm/v3/pkg/chart"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	releaseutil3 "helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// version is what sets one release of Helm apart.
type version struct {
	name string
	// kubeVersion is the default, and apis are the built-in ones that the other release lacks. Both come from its client-go.
	kubeVersion string
	apis        []string
	// lacks has the template functions that came later.
	lacks        []string
	installOrder []string
	// coalesce merges the given values with those of the chart and its subcharts. The releases treat a null differently.
	coalesce func(*chart.Chart, map[string]any) (common.Values, error)
	// split cuts a template's output into documents. Helm 3 trims the end of the last one too, which matters to a block scalar there.
	split func(string) map[string]string
	// trim is what split does to a text with no separator.
	trim func(string) string
}

// The releases are those of Argo CD 3.4 and 3.5.
var (
	version3 = version{
		name: "v3.19.4", kubeVersion: "v1.34.0",
		apis:  []string{"autoscaling/v2beta1", "autoscaling/v2beta2", "scheduling.k8s.io/v1alpha1", "storagemigration.k8s.io/v1alpha1"},
		lacks: []string{"mustToYaml", "mustToToml"}, installOrder: releaseutil3.InstallOrder,
		split: releaseutil3.SplitManifests, trim: strings.TrimSpace,
		coalesce: func(c *chart.Chart, given map[string]any) (common.Values, error) {
			values, err := chartutil3.CoalesceValues(valuesAsVersion3(c), given)
			return common.Values(values), err
		},
	}
	version4 = version{
		name: "v4.2.1", kubeVersion: "v1.36.0",
		apis:         []string{"scheduling.k8s.io/v1alpha2", "storagemigration.k8s.io/v1beta1"},
		installOrder: releaseutil.InstallOrder, split: releaseutil.SplitManifests,
		trim: func(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) },
		coalesce: func(c *chart.Chart, given map[string]any) (common.Values, error) {
			return util.CoalesceValues(c, given)
		},
	}
)

// newerAPIs are in the linked client-go, and in neither release's.
var newerAPIs = []string{"lifecycle.k8s.io/v1alpha1", "scheduling.k8s.io/v1alpha3", "storagemigration.k8s.io/v1"}

func (j Job) version() *version {
	if j.IsVersion3 {
		return &version3
	}
	return &version4
}

// valuesAsVersion3 copies as much of a chart as merging values needs.
func valuesAsVersion3(c *chart.Chart) *chart3.Chart {
	copied := &chart3.Chart{Metadata: &chart3.Metadata{Name: c.Name()}, Values: c.Values}
	for _, subchart := range c.Dependencies() {
		copied.AddDependency(valuesAsVersion3(subchart))
	}
	return copied
}

// capabilities adds the cluster's APIs to the built-in ones, as "helm template" does.
func (v *version) capabilities(kubeVersion string, apis []string) (*common.Capabilities, error) {
	parsed, err := common.ParseKubeVersion(cmp.Or(kubeVersion, v.kubeVersion))
	if err != nil {
		return nil, err
	}
	ofOneRelease := slices.Concat(newerAPIs, version3.apis, version4.apis)
	shared := slices.DeleteFunc(slices.Clone(common.DefaultVersionSet), func(api string) bool { return slices.Contains(ofOneRelease, api) })
	capabilities := &common.Capabilities{KubeVersion: *parsed, APIVersions: slices.Concat(shared, v.apis, apis)}
	capabilities.HelmVersion.Version = v.name
	return capabilities, nil
}
