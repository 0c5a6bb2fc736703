package argosync

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	// FieldManager is the name under which Argo CD applies.
	FieldManager = "argocd-controller"
	// TrackingAnnotation ties an object to its Application, unless Argo CD is set to track by label alone.
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"

	trackingLabel = "app.kubernetes.io/instance"
	// placeholderApp stands in for the name of an Application that is not known.
	placeholderApp = "x7zq9"
)

// Marks returns the annotation and the label with which Argo CD tracks an object that it deploys.
// app is the Application's name, or "" if that is not known. destination is the namespace of an object that names none.
func Marks(o *manifest.Object, app, destination string) []deploy.Mark {
	if isCRD(o) {
		return nil
	}
	annotation := trackingAnnotation(o, app, destination)
	annotation.ValueDoubt = "Argo CD adds its tracking mark first, whose value is not known"
	label := deploy.Mark{
		Key: trackingLabel, Value: cmp.Or(app, placeholderApp), IsLabel: true,
		Doubt: "Argo CD may be set to track by the label " + trackingLabel, Replaces: TrackingAnnotation,
	}
	if app == "" {
		label.ValueDoubt = annotation.ValueDoubt
	}
	return []deploy.Mark{annotation, label}
}

// PossibleMarks is [Marks] for an object that Argo CD may or may not deploy.
func PossibleMarks(o *manifest.Object, destination string) []deploy.Mark {
	if isCRD(o) {
		return nil
	}
	annotation := trackingAnnotation(o, "", destination)
	annotation.Doubt = "Argo CD, if it deploys this, adds its tracking annotation"
	return []deploy.Mark{annotation}
}

func trackingAnnotation(o *manifest.Object, app, destination string) deploy.Mark {
	namespace := cmp.Or(o.LiveNamespace(), destination)
	name := ""
	if o.IsNamed() {
		name = o.Name()
	}
	id := fmt.Sprintf("%s:%s/%s:%s/%s", cmp.Or(app, placeholderApp), o.Kind().Group, o.Kind().Kind, namespace, name)
	return deploy.Mark{Key: TrackingAnnotation, Value: id, KeepsLiveValue: app == ""}
}

// isCRD reports whether the object is of the one kind that Argo CD does not mark.
func isCRD(o *manifest.Object) bool {
	return o.Kind().Kind == "CustomResourceDefinition" && o.Kind().Group == "apiextensions.k8s.io"
}
