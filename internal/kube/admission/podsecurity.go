package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// PodSecurity is the plugin that enforces the Pod Security Standards.
const PodSecurity Plugin = "PodSecurity"

type podSecurity struct{ noop }

func loadPodSecurity(c *Chain) step {
	c.isInUse = c.isInUse || c.config.PodSecurity != ""
	return podSecurity{}
}

var evaluators parallel.Memo[uint, policy.Evaluator]

func evaluatorOf(minor uint) policy.Evaluator {
	evaluator, err := evaluators.Get(minor, func() (policy.Evaluator, error) {
		return policy.NewEvaluator(policy.DefaultChecks(), new(psa.MajorMinorVersion(1, int(minor))))
	})
	if err != nil {
		panic(err) // The library's own checks are valid.
	}
	return evaluator
}

// levelsOf returns the levels that apply in a Namespace, which may be nil, and why they may not be enforced, or "".
func (c *Chain) levelsOf(name string, namespace *corev1.Namespace) (levels psa.Policy, doubt string) {
	if sole := c.namespaces.soleApplied; name == "" && sole != nil && sole.Labels[psa.EnforceLevelLabel] != "" {
		namespace = sole
		doubt = "no namespace is set, so it may not go to " + sole.Name
	}
	var labels map[string]string
	if namespace != nil {
		labels = namespace.Labels
	}
	if name == metav1.NamespaceSystem && labels[psa.EnforceLevelLabel] == "" {
		doubt = "clusters with a default level exempt kube-system"
	}
	privileged := psa.LevelVersion{Level: psa.LevelPrivileged, Version: psa.LatestVersion()}
	defaults := psa.Policy{Enforce: privileged, Audit: privileged, Warn: privileged}
	defaults.Enforce.Level = cmp.Or(psa.Level(c.config.PodSecurity), psa.LevelPrivileged)
	levels, invalid := psa.PolicyToEvaluate(labels, defaults)
	if slices.ContainsFunc(invalid, func(e *field.Error) bool { return strings.Contains(e.Field, psa.EnforceLevelLabel) }) {
		doubt = "the level is that for a Namespace with an invalid label"
	}
	return levels, doubt
}

func (podSecurity) mayApply(r *review) bool {
	if !r.makesPods() {
		return r.Kind.GroupKind() == namespaceKind
	}
	levels, _ := r.chain.levelsOf(r.Namespace, r.chain.namespaces.byName[r.Namespace].merged)
	return levels.Enforce.Level != psa.LevelPrivileged || levels.Warn.Level != psa.LevelPrivileged
}

func (podSecurity) validate(_ context.Context, r *review) {
	switch object := r.object.(type) {
	case *core.Namespace:
		r.checkLevelLabels(object)
	case *core.Pod:
		if old, isUpdate := r.old.(*core.Pod); !isUpdate || !slices.Equal(imagesOf(old), imagesOf(object)) {
			r.checkLevels(object)
		}
	}
}

func imagesOf(pod *core.Pod) []string {
	var images []string
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		images = append(images, container.Image)
	}
	return images
}

// checkLevelLabels lets a Namespace keep an invalid label that it has.
func (r *review) checkLevelLabels(namespace *core.Namespace) {
	_, invalid := psa.PolicyToEvaluate(namespace.Labels, psa.Policy{})
	for _, one := range invalid {
		key := strings.TrimSuffix(strings.TrimPrefix(one.Field, "metadata.labels["), "]")
		if old, isUpdate := r.old.(*core.Namespace); !isUpdate || old.Labels[key] != namespace.Labels[key] {
			r.refuse(PodSecurity, manifest.Keys("metadata", "labels", key), "%s", one.ErrorBody())
		}
	}
}

func (r *review) checkLevels(internal *core.Pod) {
	levels, doubt := r.chain.levelsOf(r.Namespace, r.assumed.namespace)
	var pod corev1.Pod
	if levels.FullyPrivileged() || legacyscheme.Scheme.Convert(internal, &pod, nil) != nil {
		return
	}
	evaluator := evaluatorOf(r.assumed.minor)
	isRefused := false
	for _, result := range evaluator.EvaluatePod(levels.Enforce, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed {
			isRefused = true
			one := policy.AggregateCheckResults([]policy.CheckResult{result})
			message := fmt.Sprintf("violates PodSecurity %q: %s", levels.Enforce, one.ForbiddenDetail())
			r.add(Finding{Plugin: PodSecurity, Path: r.fieldOf(result), Certainty: apiserver.Doubted(doubt), Message: message})
		}
	}
	if isRefused {
		return
	}
	if all := policy.AggregateCheckResults(evaluator.EvaluatePod(levels.Warn, &pod.ObjectMeta, &pod.Spec)); !all.Allowed {
		message := fmt.Sprintf("would violate PodSecurity %q: %s", levels.Warn, all.ForbiddenDetail())
		r.add(Finding{Plugin: PodSecurity, Effect: Warned, Path: manifest.Keys("spec"), Message: message})
	}
}

var securityContextKeys = []string{
	"allowPrivilegeEscalation", "appArmorProfile", "capabilities", "privileged", "procMount",
	"runAsNonRoot", "runAsUser", "seLinuxOptions", "seccompProfile", "sysctls",
}

// fieldOf finds the field that a check is about. The library gives only a message, which names containers and volumes in quotes.
func (r *review) fieldOf(result policy.CheckResult) manifest.Path {
	isNamed := func(f manifest.Field) bool {
		return strings.Contains(result.ForbiddenDetail, strconv.Quote(f.Get("name").Text()))
	}
	var keys []string
	switch reason := result.ForbiddenReason; {
	case reason == "host namespaces":
		first, _, _ := strings.Cut(result.ForbiddenDetail, "=")
		return manifest.Keys("spec", first)
	case strings.Contains(reason, "volume"):
		volumes := r.stated("spec", "volumes")
		if i := slices.IndexFunc(volumes.Items(), isNamed); i >= 0 {
			return volumes.Path.Index(i)
		}
		return volumes.Path
	case reason == "hostPort":
		keys = []string{"ports"}
	case reason == "probe or lifecycle host":
	default:
		keys = []string{"securityContext"}
		for _, key := range securityContextKeys {
			if strings.Contains(strings.ToLower(strings.ReplaceAll(reason, " ", "")), strings.ToLower(key)) {
				keys = append(keys, key)
				break
			}
		}
	}
	if i := slices.IndexFunc(r.containers(), isNamed); i >= 0 && !strings.HasPrefix(result.ForbiddenDetail, "pod ") {
		return r.containers()[i].Get(keys...).Path
	}
	return r.stated("spec").Get(keys...).Path
}
