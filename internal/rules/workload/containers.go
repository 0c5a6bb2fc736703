package workload

import (
	_ "crypto/sha256" // The parser of image names takes only the digests that are linked.
	_ "crypto/sha512"
	"errors"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var imageName = &rule.Rule{
	ID:      "workload/image-name",
	Summary: "A container's image must be a name that the kubelet can parse.",
	Reason: "The server takes any text, and the Pod ends in InvalidImageName. Common causes are an empty tag, two tags, a capital in " +
		"the repository, a scheme such as https://, and a tag of digits that Helm prints as 7.302915e+06. In plan this is an error. " +
		"Elsewhere an overlay or values may yet set the image, so it is a warning.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/kubelet/images/image_manager.go",
	WayOut:   "Write [REGISTRY/]REPOSITORY[:TAG][@DIGEST]. In values, put a tag of digits in quotes.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Run: func(pass *rule.Pass) {
		// OpenShift's triggers fill in the image.
		if pass.Object.Annotation("image.openshift.io/triggers") != "" || pass.Get("spec", "triggers").IsSet() {
			return
		}
		for _, container := range inventory.ContainersOf(pass.Object) {
			image := container.Get("image")
			isRefusedByServer := image.Text() == "" || (pass.Object.Kind().Kind == "Pod" && image.Text() != strings.TrimSpace(image.Text()))
			if isRefusedByServer {
				continue
			}
			if problem := imageProblem(image.Text()); problem != "" {
				checks.Report(pass, image, neverStarts(pass, "%.200q is no image name (%s), so the container cannot start", image.Text(), problem))
			}
		}
	},
}

func imageProblem(image string) string {
	if isPlainImage(image) {
		return ""
	}
	_, err := reference.ParseNormalizedNamed(image)
	name, _, _ := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	switch {
	case err == nil:
		return ""
	case strings.Contains(image, "://"):
		return "it has a scheme"
	case hasTag && tag == "":
		return "the tag is empty"
	case strings.Contains(tag, "e+"):
		return "the tag was read as a number"
	case strings.Contains(tag, ":"):
		return "it has two tags"
	case strings.Contains(err.Error(), "lowercase") || errors.Is(err, reference.ErrNameContainsUppercase):
		return "the repository has a capital"
	}
	return strings.TrimSuffix(err.Error(), ": "+image)
}

// isPlainImage spares the usual names the parser's regular expressions: words of small letters and digits, with at most one tag.
func isPlainImage(image string) bool {
	const longest = 120
	_, tag, hasTag := strings.Cut(image, ":")
	if len(image) > longest || !strings.ContainsAny(image, "/:") || (hasTag && strings.ContainsAny(tag, "/:")) {
		return false
	}
	isAfterSeparator := true
	for _, c := range []byte(image) {
		isSeparator := strings.IndexByte("./-:", c) >= 0
		if (isSeparator && isAfterSeparator) || (!isSeparator && (c < 'a' || c > 'z') && (c < '0' || c > '9')) {
			return false
		}
		isAfterSeparator = isSeparator
	}
	return !isAfterSeparator
}

// neverStarts is an error where it is certain that a Pod is made, and made of this manifest.
func neverStarts(pass *rule.Pass, format string, args ...any) rule.Finding {
	if !pass.App.IsPlanned() || inventory.IsIdle(pass.Object) || pass.Schedule(pass.Object).IsPartial {
		return rule.Warning(format, args...)
	}
	return rule.Error(format, args...).Except("the workload itself is admitted")
}

var rootUser = &rule.Rule{
	ID:      "workload/root-user",
	Summary: "A container with runAsNonRoot must not have runAsUser: 0.",
	Reason: "The server admits both, and the kubelet ends in CreateContainerConfigError. Each setting comes from the container, or else " +
		"from the Pod, so the usual case is an init container that runs as root in a Pod that forbids it. In plan this is an error.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/kubelet/kuberuntime/security_context_others.go",
	WayOut:   "Give the container another runAsUser, or runAsNonRoot: false of its own.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Run: func(pass *rule.Pass) {
		pod := inventory.PodTemplateOf(pass.Object).Get("spec")
		if pod.Get("os", "name").Text() == "windows" || pod.Get("nodeSelector", "kubernetes.io/os").Text() == "windows" {
			return
		}
		for _, container := range inventory.ContainersOf(pass.Object) {
			effective := func(key string) manifest.Field {
				if own := container.Get("securityContext", key); own.IsSet() {
					return own
				}
				return pod.Get("securityContext", key)
			}
			if user := effective("runAsUser"); user.Value == int64(0) && effective("runAsNonRoot").IsTrue() {
				const message = "the container %q has runAsNonRoot and runs as user 0, so the kubelet does not start it"
				pass.Report(user, neverStarts(pass, message, container.Get("name").Text()))
			}
		}
	},
}

var envReference = &rule.Rule{
	ID:      "workload/env-reference",
	Summary: "Warns of a $(NAME) in a container that is misspelled, or names a variable that comes later.",
	Reason: "The kubelet fills in only the variables that come earlier in env, and leaves any other reference as it is written. A name " +
		"that env lacks may come from envFrom or a Service, so it is reported only if env has one that is a letter away.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name, and state a variable before those that use it. Write $$(NAME) for the text itself.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Run: func(pass *rule.Pass) {
		for _, container := range inventory.ContainersOf(pass.Object) {
			if hasReference(container.Map()["env"]) || hasReference(container.Map()["args"]) || hasReference(container.Map()["command"]) {
				checkEnvReferences(pass, container)
			}
		}
	},
}

// hasReference is a first look that builds no paths.
func hasReference(list any) bool {
	items, _ := list.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		if entry, isEntry := item.(map[string]any); isEntry {
			item = entry["value"]
		}
		text, _ := item.(string)
		return strings.Contains(text, "$(")
	})
}

func checkEnvReferences(pass *rule.Pass, container manifest.Field) {
	// Each reference is compared with each name.
	const mostVariables = 1000
	entries := container.Get("env").Items()
	if len(entries) > mostVariables {
		return
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Get("name").Text()
	}
	check := func(at manifest.Field, known int) {
		for _, name := range referencesIn(at.Text()) {
			near := slices.IndexFunc(names[:known], func(other string) bool { return inventory.IsTypo(name, other) })
			switch position := slices.Index(names, name); {
			case position > known && !container.Get("envFrom").IsSet():
				pass.Report(at, rule.Warning("$(%s) stays as it is written, since env states that variable only later", name).OfKey())
			case position < 0 && near >= 0:
				const message = "env has no variable %s, so $(%[1]s) stays as it is written; did you mean %s?"
				pass.Report(at, rule.Warning(message, name, names[near]).OfKey())
			}
		}
	}
	for i, entry := range entries {
		check(entry.Get("value"), i)
	}
	for _, at := range container.Select("command[]", "args[]") {
		check(at, len(names))
	}
}

// referencesIn leaves out what may be a shell's command, such as $(hostname).
func referencesIn(text string) (names []string) {
	const most = 100
	for _, rest := range strings.SplitN(strings.ReplaceAll(text, "$$", ""), "$(", most)[1:] {
		name, _, isClosed := strings.Cut(rest, ")")
		isVariable := name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
		if isClosed && isVariable && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
