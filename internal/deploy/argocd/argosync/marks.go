package argosync

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	fieldManager = "argocd-controller"
	// trackingAnnotation ties an object to its Application, unless Argo CD is set to track by label alone.
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	trackingLabel      = "app.kubernetes.io/instance"
	// placeholderApp stands in for the name of an Application that is not known.
	placeholderApp = "x7zq9"
)

// marksOf returns the annotation and the label with which Argo CD tracks an object. It marks every kind but a CRD.
func marksOf(app *deploy.App, o, live *manifest.Object) []deploy.Mark {
	annotation := deploy.Mark{Key: trackingAnnotation, Value: trackingID(app, o), KeepsLiveValue: app.Name == ""}
	isTracked := app.Role == deploy.Managed || app.GatesSync || (live != nil && live.Annotation(trackingAnnotation) != "")
	switch {
	case isCRD(o), app.Role == deploy.Implied, !isTracked && app.IsAppliedByHand():
		return nil
	case !isTracked:
		annotation.Doubt = "Argo CD, if it deploys this, adds its tracking annotation"
		return []deploy.Mark{annotation}
	}
	annotation.ValueDoubt = "Argo CD adds its tracking mark first, whose value is not known"
	label := deploy.Mark{
		Key: trackingLabel, Value: cmp.Or(app.Name, placeholderApp), IsLabel: true,
		Doubt: "Argo CD may be set to track by the label " + trackingLabel, Replaces: trackingAnnotation,
	}
	if app.Name == "" {
		label.ValueDoubt = annotation.ValueDoubt
	}
	return []deploy.Mark{annotation, label}
}

func trackingID(app *deploy.App, o *manifest.Object) string {
	name := ""
	if o.IsNamed() {
		name = o.Name()
	}
	return fmt.Sprintf("%s:%s/%s:%s/%s", cmp.Or(app.Name, placeholderApp), o.Kind().Group, o.Kind().Kind, o.LiveNamespace(), name)
}

func isCRD(o *manifest.Object) bool {
	return o.Kind().Kind == "CustomResourceDefinition" && o.Kind().Group == "apiextensions.k8s.io"
}

// TrackingMethod returns annotation, label or annotation+label, and the setting that chooses it.
func (d *Deployer) TrackingMethod() (method string, setting argoapi.Setting) {
	if d.Installation != nil {
		setting = d.Installation.Setting("application.resourceTrackingMethod")
	}
	if d.version().AtLeast(3, 0) {
		return cmp.Or(setting.Value, "annotation"), setting
	}
	return cmp.Or(setting.Value, "label"), setting
}

// TrackingLabel returns the label by which alone Argo CD knows an app's objects, or "" if it goes by its annotation.
func (d *Deployer) TrackingLabel() string {
	if method, _ := d.TrackingMethod(); method != "label" || d.Installation == nil {
		return ""
	}
	return cmp.Or(d.Installation.Setting("application.instanceLabelKey").Value, trackingLabel)
}

// isTrackedByOwnMark reports whether a manifest states the mark of its app, as a chart's usual labels do where Argo CD tracks by label.
func (d *Deployer) isTrackedByOwnMark(o *manifest.Object) bool {
	name := d.Application.Name()
	if label := d.TrackingLabel(); label != "" {
		return o.Get("metadata", "labels", label).Text() == name
	}
	return strings.HasPrefix(o.Annotation(trackingAnnotation), name+":")
}

// Excludes reports whether Argo CD is set to leave a kind alone where the app goes.
func (d *Deployer) Excludes(kind schema.GroupKind) bool {
	return d.Installation != nil && d.Application.Exists && d.Installation.Excludes(kind, d.Application)
}
