package redact

import "k8s.io/apimachinery/pkg/runtime/schema"

// IsSecretKind is replaced by IsSecret(groupKind, nil), or by HoldsSecrets where there is a *manifest.Object.
func IsSecretKind(kind string) bool { return IsSecret(schema.GroupKind{Kind: kind}, nil) }
