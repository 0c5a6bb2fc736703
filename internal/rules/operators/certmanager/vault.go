package certmanager

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

func checkVault(webhook checks.Webhook, vault manifest.Field) {
	webhook.Requires(vault, "server", "path")
	refuseBoth(webhook, vault, "caBundle", "caBundleSecretRef")
	checkBundle(webhook, vault.Get("caBundle"))
	for _, path := range vault.Select("path", "auth.appRole.path", "auth.clientCertificate.mountPath", "auth.kubernetes.mountPath", "auth.aws.mountPath") {
		if slices.Contains(strings.Split(path.Text(), "/"), "..") {
			webhook.NowRefuses(path, `the path has a ".." in it`)
		}
	}
	if len(checks.Stated(vault, "clientCertSecretRef", "clientKeySecretRef")) > 0 {
		webhook.Requires(vault, "clientCertSecretRef", "clientKeySecretRef")
	}
	auth := vault.Get("auth")
	if auth.Map() != nil && auth.Len() == 0 {
		webhook.NowRefuses(auth, "auth is empty")
	}
	webhook.Requires(auth.Get("appRole"), "roleId", "secretRef.name")

	kubernetes := auth.Get("kubernetes")
	webhook.Requires(kubernetes, "role")
	webhook.Requires(kubernetes.Get("serviceAccountRef"), "name")
	if hasSecret := !kubernetes.Get("secretRef", "name").IsBlankText(); kubernetes.Map() != nil && hasSecret == kubernetes.Get("serviceAccountRef").IsSet() {
		webhook.NowRefuses(kubernetes, "kubernetes has both or neither of secretRef and serviceAccountRef")
	}

	aws := auth.Get("aws")
	webhook.Requires(aws, "role")
	if aws.Get("serviceAccountRef").IsSet() {
		webhook.Requires(aws, "serviceAccountRef.name", "iamRoleArn")
	}
}
