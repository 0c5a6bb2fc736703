package apiserver

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

const never uint = math.MaxUint

// removedWithoutTypes gives the release that stopped serving kinds whose Go types, and with them
// their lifecycle tags, have left the libraries.
var removedWithoutTypes = map[string]uint{
	"autoscaling/v2beta1 HorizontalPodAutoscaler": 25,
	"autoscaling/v2beta2 HorizontalPodAutoscaler": 26,
	"batch/v2alpha1 CronJob":                      21,
	"extensions/v1beta1 PodSecurityPolicy":        16,
	"policy/v1beta1 PodSecurityPolicy":            25,
}

// lifetime returns the first release that serves a kind and the first that does not.
func lifetime(kind kschema.GroupVersionKind) (introduced, removed uint, ok bool) {
	if removed, ok := removedWithoutTypes[kind.GroupVersion().String()+" "+kind.Kind]; ok {
		return 0, removed, true
	}
	if !IsBuiltin(kind) {
		return 0, 0, false
	}
	object, _ := schemeOf(kind.Group).New(kind)
	removed = never
	if tagged, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, minor := tagged.APILifecycleIntroduced()
		introduced = uint(minor)
	}
	if tagged, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, minor := tagged.APILifecycleRemoved()
		removed = uint(minor)
	}
	return introduced, removed, true
}

func isPrerelease(version string) bool {
	return strings.Contains(version, "alpha") || strings.Contains(version, "beta")
}

// whyUnserved returns nil for a kind of a built-in group that the cluster is sure to serve.
func (s *Server) whyUnserved(kind kschema.GroupVersionKind) *Refusal {
	oldest, newest := s.Releases()
	introduced, removed, ok := lifetime(kind)
	name := kind.GroupVersion().String() + " " + kind.Kind
	refusal := &Refusal{Path: manifest.Keys("apiVersion")}
	switch {
	case !ok:
		return s.whyUnknown(kind)
	case oldest >= removed:
		refusal.Message = fmt.Sprintf("%s was removed in Kubernetes 1.%d", name, removed)
	case newest < introduced:
		refusal.Message = fmt.Sprintf("%s is not served before Kubernetes 1.%d", name, introduced)
	case isPrerelease(kind.Version) && oldest >= oldestMinor:
		refusal.Message = name + " is served only by a cluster that turns it on"
		refusal.Doubtful = true
	default:
		return nil
	}
	refusal.Message += s.successor(kind)
	return refusal
}

// whyUnknown is for a kind that the libraries do not have, in a group that no CRD can take.
func (s *Server) whyUnknown(kind kschema.GroupVersionKind) *Refusal {
	refusal := &Refusal{Path: manifest.Keys("apiVersion"), Message: fmt.Sprintf("no kind %q is known in %s", kind.Kind, kind.GroupVersion())}
	// Alpha versions come and go, and a cluster outside the range has kinds of its own.
	refusal.Doubtful = s.IsNewer() || strings.Contains(kind.Version, "alpha") || (s.IsOlder() && isPrerelease(kind.Version))
	if successor := s.successor(kind); successor != "" {
		refusal.Message += successor
		return refusal
	}
	refusal.Path = manifest.Keys("kind")
	refusal.Message += suggest.Hint(kind.Kind, slices.Collect(maps.Keys(strategies()[kind.Group])))
	return refusal
}

// successor names the stable apiVersion under which the cluster serves the kind, as the end of a message.
func (s *Server) successor(kind kschema.GroupVersionKind) string {
	if kind.Kind == "PodSecurityPolicy" {
		return "; Pod Security Admission takes its place"
	}
	groups := slices.Sorted(maps.Keys(strategies()))
	_, newest := s.Releases()
	for _, group := range slices.Insert(groups, 0, kind.Group) {
		if strategies()[group][kind.Kind] == nil {
			continue
		}
		versions := schemeOf(group).PrioritizedVersionsForGroup(group)
		slices.SortFunc(versions, func(a, b kschema.GroupVersion) int {
			return kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		for _, version := range versions {
			introduced, _, ok := lifetime(version.WithKind(kind.Kind))
			if ok && introduced <= newest && !isPrerelease(version.Version) {
				return "; use " + version.String()
			}
		}
	}
	return ""
}

// notServedBy refuses a version that the kind's CRD lacks. Two projects may ship different versions under one CRD name,
// so the refusal is doubtful if the table of defaults has the version and the CRD has never had it.
func notServedBy(crd *schema.CRD, kind kschema.GroupVersionKind, isInTable bool) *Refusal {
	refusal := &Refusal{Path: manifest.Keys("apiVersion"), Message: fmt.Sprintf("the CRD of %s does not serve %s", kind.Kind, kind.Version)}
	refusal.Doubtful = isInTable && !slices.Contains(crd.Retired, kind.Version)
	if len(crd.Served) > 0 {
		refusal.Message += "; use " + kind.Group + "/" + strings.Join(crd.Served, " or "+kind.Group+"/")
	}
	return refusal
}

// APIVersions lists what a cluster serves by default, as "group/version" and "group/version/Kind".
func (s *Server) APIVersions() []string {
	minor, _ := s.Releases()
	var apis []string
	for group, kinds := range strategies() {
		for _, version := range schemeOf(group).PrioritizedVersionsForGroup(group) {
			for kind := range kinds {
				if isServedByDefault(version.WithKind(kind), minor) {
					apis = append(apis, version.String(), version.String()+"/"+kind)
				}
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

func isServedByDefault(kind kschema.GroupVersionKind, minor uint) bool {
	introduced, removed, ok := lifetime(kind)
	isOldBeta := strings.Contains(kind.Version, "beta") && introduced < 24 // New beta APIs are off since 1.24.
	return ok && introduced <= minor && minor < removed && (!isPrerelease(kind.Version) || isOldBeta)
}
