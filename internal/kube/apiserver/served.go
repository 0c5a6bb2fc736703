package apiserver

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"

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
func lifetime(kind kschema.GroupVersionKind) (introduced, removed uint, known bool) {
	if removed, known = removedWithoutTypes[kind.GroupVersion().String()+" "+kind.Kind]; known {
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
	oldest, newest := s.candidates()
	introduced, removed, known := lifetime(kind)
	name := kind.GroupVersion().String() + " " + kind.Kind
	refusal := &Refusal{Path: manifest.Keys("apiVersion")}
	switch {
	case !known:
		return s.whyUnknown(kind)
	case oldest >= removed:
		refusal.Message = fmt.Sprintf("%s was removed in Kubernetes 1.%d", name, removed)
	case newest < introduced:
		refusal.Message = fmt.Sprintf("%s is not served before Kubernetes 1.%d", name, introduced)
	case isPrerelease(kind.Version) && oldest >= oldestMinor:
		refusal.Message, refusal.Doubtful = name+" is served only by a cluster that turns it on", true
	default:
		return nil
	}
	refusal.Message += s.successor(kind)
	return refusal
}

// whyUnknown is for a kind that the libraries do not have, in a group that no CRD can take.
func (s *Server) whyUnknown(kind kschema.GroupVersionKind) *Refusal {
	// Alpha versions come and go, and a cluster outside the range has kinds of its own.
	doubtful := s.IsNewer() || strings.Contains(kind.Version, "alpha") || (s.IsOlder() && isPrerelease(kind.Version))
	refusal := &Refusal{Path: manifest.Keys("apiVersion"), Doubtful: doubtful}
	refusal.Message = fmt.Sprintf("no kind %q is known in %s", kind.Kind, kind.GroupVersion())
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
	_, newest := s.candidates()
	for _, group := range slices.Insert(groups, 0, kind.Group) {
		if strategies()[group][kind.Kind] == nil {
			continue
		}
		versions := schemeOf(group).PrioritizedVersionsForGroup(group)
		slices.SortFunc(versions, func(a, b kschema.GroupVersion) int {
			return kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		for _, version := range versions {
			if introduced, _, known := lifetime(version.WithKind(kind.Kind)); known && introduced <= newest && !isPrerelease(version.Version) {
				return "; use " + version.String()
			}
		}
	}
	return ""
}
