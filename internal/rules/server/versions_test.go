package server_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestWhatALaterReleaseBeganToRefuse(t *testing.T) {
	scaler := func(most string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", "h", "spec: {scaleTargetRef: {kind: Deployment, name: a}, maxReplicas: "+most+"}")
	}
	imageless := func(kind string) string {
		return Document("apps/v1", kind, "w", "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c}]}}}")
	}
	RunCases(t, "server/*", []Case{
		{Name: "an autoscaler on 1.34", Settings: onVersion("1.34"), Input: scaler("2"), Want: []string{"error ... apiVersion"}},
		{Name: "on 1.33", Settings: onVersion("1.33"), Input: scaler("2"), Want: []string{"warning ... apiVersion ... 1.33 may admit it"}},
		{Name: "on 1.32", Settings: onVersion("v1.32.9-eks-1"), Input: scaler("2"), Want: []string{"warning ... 1.32 may admit it"}},
		{Name: "its other faults", Settings: onVersion("1.33"), Input: scaler("-1"), Want: []string{"error ... maxReplicas", "error ... maxReplicas", "warning ... apiVersion"}},
		{Name: "a StatefulSet's Pod", Settings: onVersion("1.33"), Input: imageless("StatefulSet"), Want: []string{"warning ... image"}},
		{
			Name: "a claim template", Settings: config.Config{KubeVersion: "1.33", Only: []string{"server/validation"}}, Want: []string{"warning ... image", "warning ... accessModes"},
			Input: strings.Replace(imageless("StatefulSet"), "spec: {", "spec: {volumeClaimTemplates: [{metadata: {name: d}, spec: {resources: {requests: {storage: 1Gi}}}}], ", 1),
		},
		{Name: "a Deployment's Pod", Settings: onVersion("1.33"), Input: imageless("Deployment"), Want: []string{"error ... image"}},
	})
}

func TestFieldsOfALaterRelease(t *testing.T) {
	pod := PodWith("", "volumes: [{name: v, emptyDir: {mode: 448}}]")
	RunCases(t, "server/*", []Case{
		{Name: "before it came", Settings: onVersion("1.34"), Input: pod, Want: []string{"error ... emptyDir.mode: unknown field: it came with Kubernetes 1.37"}},
		{Name: "before the emulated range", Settings: onVersion("1.33"), Input: gatedPod, Want: []string{"error ... hostnameOverride: unknown field"}},
		{Name: "inside Argo CD", Settings: onVersion("1.34"), App: deploy.App{GatesSync: true}, Input: pod, Want: []string{"warning ... a client-side apply takes it"}},
		{Name: "no version", Input: PodWith("", "volumes: [{name: v, emptyDir: {}}]", "hostnameOverride: other")},
		{
			Name: "dropped on request", Settings: config.Config{KubeVersion: "1.34", UnknownFields: config.DropUnknown}, Input: pod,
			Want: []string{"warning remove ... emptyDir.mode"}, Edits: []string{"{mode: 448}", "{}"},
		},
	})
}
