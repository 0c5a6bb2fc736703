package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy"
)

// These are how Argo CD marks what it deploys, once the plugin has run.
const (
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	trackingLabel      = "app.kubernetes.io/instance"
)

// Sender is what decides the marks that an object gains between its manifest and the server.
type Sender struct {
	Strategy deploy.Strategy
	Tracking Tracking
	// App is the name of the Application, or "" if that is not known.
	App string
	// WasApplied says that the live object has a last-applied annotation.
	WasApplied bool
}

// Tracking says whether Argo CD deploys an object.
type Tracking uint8

// The answers, of which the first is also that for what a controller creates.
const (
	Untracked Tracking = iota
	MayBeTracked
	Tracked
)

// marks are those that a request is taken to gain.
type marks struct{ lastApplied, trackingAnnotation, trackingLabel bool }

// mark adds them to the object, and to an old one that would have them.
func (r *review) mark() {
	assumed := r.assumed.marks
	if r.old != nil && (r.WasApplied || (r.OldIsWritten && assumed.lastApplied)) {
		addLastApplied(r.old, r.Old)
	}
	if assumed.lastApplied || (r.WasApplied && r.old != nil && r.Strategy != deploy.Replace) {
		addLastApplied(r.object, r.Object)
	}
	if r.old != nil && r.OldIsWritten {
		r.track(r.old)
	}
	r.track(r.object)
}

func (r *review) track(object runtime.Object) {
	metadata, app := metadataOf(object), cmp.Or(r.App, nameSuffix)
	if r.assumed.marks.trackingAnnotation {
		id := fmt.Sprintf("%s:%s/%s:%s/%s", app, r.Kind.Group, r.Kind.Kind, cmp.Or(r.Namespace, r.Destination), metadata.GetName())
		if r.old != nil && r.App == "" {
			id = cmp.Or(metadataOf(r.old).GetAnnotations()[TrackingAnnotation], id)
		}
		metadata.SetAnnotations(labels.Merge(metadata.GetAnnotations(), labels.Set{TrackingAnnotation: id}))
	}
	if r.assumed.marks.trackingLabel {
		metadata.SetLabels(labels.Merge(metadata.GetLabels(), labels.Set{trackingLabel: app}))
	}
}

func addLastApplied(object runtime.Object, applied map[string]any) {
	text, _ := json.Marshal(applied) // Every value of a manifest has a JSON form.
	metadata := metadataOf(object)
	metadata.SetAnnotations(labels.Merge(metadata.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(text)}))
}

// mentionsAnnotations looks at a policy's text, which spares compiling one that no request matches.
func mentionsAnnotations[T any](c *Chain, policy guard[T], spec fmt.Stringer) bool {
	return derived(c, policy, func() bool { return strings.Contains(spec.String(), "annotations") })
}
