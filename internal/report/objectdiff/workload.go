package objectdiff

import (
	"slices"
	"strings"
)

// Image is an image that an object gets. Old is "" if it takes the place of none.
type Image struct{ Old, New string }

func (i Image) String() string {
	if i.Old == "" {
		return i.New + " (new)"
	}
	// The repository is said once, unless it changes too.
	if repository := repositoryOf(i.Old); repository == repositoryOf(i.New) && i.New != repository {
		return i.Old + " → " + i.New[len(repository)+1:]
	}
	return i.Old + " → " + i.New
}

// repositoryOf cuts off the tag and the digest.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// imageLines finds those of containers, and the like fields of operators' kinds.
func imageLines(lines []line) (found []line) {
	// These hold images only as data. What they lead to is listed with its own app.
	holdsData := []string{"ConfigMap", "Secret", "CustomResourceDefinition", "Application", "ApplicationSet"}
	if slices.Contains(holdsData, valueAt(lines, "kind")) {
		return nil
	}
	for _, l := range lines {
		isImage := l.isScalar() && (l.key == "image" || l.key == "imageName") && !slices.Contains([]string{"{}", "[]", "null"}, l.value)
		if isImage && l.parent.key != "labels" && l.parent.key != "annotations" {
			found = append(found, l)
		}
	}
	return found
}

func imagesOf(old, current []line) (images []Image) {
	olds := imageLines(old)
	for _, now := range imageLines(current) {
		// A container may be renamed.
		i := slices.IndexFunc(olds, func(was line) bool { return was.field() == now.field() })
		if i < 0 {
			i = slices.IndexFunc(olds, func(was line) bool { return was.value == now.value })
		}
		if i < 0 {
			i = slices.IndexFunc(olds, func(was line) bool { return repositoryOf(was.value) == repositoryOf(now.value) })
		}
		image := Image{New: now.value}
		if i >= 0 {
			image.Old = olds[i].value
		}
		if image.Old != image.New && !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	return images
}

func runsPods(lines []line) bool {
	isWorkload := slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig"}, valueAt(lines, "kind"))
	return isWorkload && valueAt(lines, "spec.replicas") != "0"
}

func restarts(old, current []line) bool {
	if !runsPods(old) || !runsPods(current) {
		return false
	}
	waits := valueAt(current, "spec.paused") == "true" || valueAt(current, "spec.updateStrategy.type") == "OnDelete"
	return !waits && podTemplate(old) != podTemplate(current)
}

func podTemplate(lines []line) string {
	return join(slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		steps := l.steps()
		return len(steps) < 2 || steps[0].key != "spec" || steps[1].key != "template"
	}))
}
