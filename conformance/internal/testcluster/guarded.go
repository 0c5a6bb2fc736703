package testcluster

import (
	"context"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/preadmit/preadmit/conformance/internal/object"
)

// StartGuarded runs a server with RBAC, mutating policies and the default admission plugins, less those that call webhooks.
func StartGuarded(t *testing.T) *Cluster {
	t.Helper()
	return start(t, "--disable-admission-plugins", "MutatingAdmissionWebhook,ValidatingAdmissionWebhook", "--authorization-mode", "RBAC",
		"--feature-gates", "MutatingAdmissionPolicy=true", "--runtime-config", "admissionregistration.k8s.io/v1beta1=true")
}

// UpdateStatus edits a live object's status, as its controller would.
func (c *Cluster) UpdateStatus(ctx context.Context, o object.Object, edits ...object.Edit) error {
	return c.update(ctx, o, edits, "status")
}

type warningList []string

func (w *warningList) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

// Warnings returns what the server says as it admits an object.
func (c *Cluster) Warnings(t *testing.T, o object.Object) []string {
	t.Helper()
	access, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	check(t, err)
	var warnings warningList
	access.WarningHandler = &warnings
	_, err = (&Cluster{client: dynamic.NewForConfigOrDie(access), mapper: c.mapper}).DryRun(t.Context(), o)
	check(t, err)
	return warnings
}
