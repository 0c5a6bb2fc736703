package rules

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// mostGrowth is how much larger a byte gets: JSON spells < in six, and an annotation counts once more as itself.
const mostGrowth = 7

var largeObjects = &Rule{
	ID:      "argocd/large-objects",
	Summary: "Adds the sync option ServerSideApply=true to an object that is too large for client-side apply.",
	Reason: "Client-side apply copies the whole object into an annotation, and the API server allows 256 KiB of annotations. The sync of a large CRD or ConfigMap " +
		"fails with metadata.annotations: Too long. Other sync options are kept, and an object with Replace=true needs nothing.",
	Upstream: argoCDUpstream,
	WayOut:   "Add ServerSideApply=true to the object's argocd.argoproj.io/sync-options annotation in the source.",
	apply:    applyLargeObjectServerSide,
}

func applyLargeObjectServerSide(c *Context) {
	if roughSize(c.Object.Value())*mostGrowth < annotationRoom {
		return
	}
	at := c.Get("metadata", "annotations", syncOptionsAnnotation)
	options := config.SplitList(at.Text())
	if slices.Contains(options, "ServerSideApply=true") || slices.Contains(options, "Replace=true") || (at.Text() == "" && !isBlankText(at)) || !c.canSet(at) {
		return
	}
	size := lastAppliedSize(c.Object)
	if size <= annotationRoom {
		return
	}
	const cause = "client-side apply would need %d KiB of annotations, and 256 are allowed"
	if slices.Contains(options, "ServerSideApply=false") {
		c.Report(at, Warning(cause+", but the object sets ServerSideApply=false", size>>10))
		return
	}
	value := "ServerSideApply=true"
	if len(options) > 0 {
		value = strings.TrimRight(at.Text(), ", \n") + "," + value
	}
	if !c.canAnnotate(at, value) {
		c.Report(at, Warning(cause+", and the annotations have no room for the sync option ServerSideApply=true", size>>10).
			WayOut("Shorten the annotations, or set ServerSideApply=true in the Application's syncOptions."))
		return
	}
	c.Set(at, value, Info("added the sync option ServerSideApply=true: "+cause, size>>10))
	c.predicted = nil
}

// roughSize rules out small objects without reading their text. Unlike the source's length, it sees through aliases.
func roughSize(value any) int {
	size := 4
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			size += roughSize(item)
		}
	case map[string]any:
		for key, item := range v {
			size += len(key) + roughSize(item)
		}
	}
	return size
}

// lastAppliedSize returns the size of an object's annotations once client-side apply has added its copy.
func lastAppliedSize(o *manifest.Object) int {
	size := jsonSize(o.Value()) + len(corev1.LastAppliedConfigAnnotation)
	for key, value := range o.Get("metadata", "annotations").TextMap() {
		if key == corev1.LastAppliedConfigAnnotation {
			size -= jsonSize(value)
		} else {
			size += len(key) + len(value)
		}
	}
	return size
}

// jsonSize returns the length of a value as encoding/json writes it, without writing it.
func jsonSize(value any) int {
	switch v := value.(type) {
	case string:
		return jsonTextSize(v)
	case []any:
		size := len("[]") + max(len(v)-1, 0)
		for _, item := range v {
			size += jsonSize(item)
		}
		return size
	case map[string]any:
		size := len("{}") + max(len(v)-1, 0)
		for key, item := range v {
			size += jsonTextSize(key) + len(":") + jsonSize(item)
		}
		return size
	}
	scalar, _ := json.Marshal(value) // Every scalar of a manifest has a JSON form.
	return len(scalar)
}

func jsonTextSize(text string) int {
	size := len(text) + len(`""`)
	for i := range len(text) {
		switch b := text[i]; {
		case b > '\\':
		case b == '"', b == '\\', b == '\n', b == '\r', b == '\t', b == '\b', b == '\f':
			size++
		case b < ' ', b == '<', b == '>', b == '&':
			size += len(`\u0000`) - 1
		}
	}
	return size
}
