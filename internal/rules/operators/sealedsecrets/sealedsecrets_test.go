package sealedsecrets_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("bitnami.com/v1alpha1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestScope(t *testing.T) {
	RunTable(t, "sealed-secrets/*", func(part string) string {
		return object("SealedSecret", "shop/login", "encryptedData: {a: QUFB}, template: {metadata: {name: old, namespace: blog}}", "  annotations: {"+part+"}")
	},
		"a: b", `sealed for the name "old"`,
		"sealedsecrets.bitnami.com/namespace-wide: 'true'", `sealed for the namespace "blog"`,
		"sealedsecrets.bitnami.com/cluster-wide: 'true'", "",
	)
}

func TestData(t *testing.T) {
	RunTable(t, "sealed-secrets/data", func(part string) string {
		return object("SealedSecret", "s", part)
	},
		"encryptedData: {a: '${SEALED}'}, template: {data: {b: '{{ .a | quote }}'}}", "",
		"template: {data: {b: '{{ .a'}}", `template of "b" does not parse`,
	)
}

func TestMove(t *testing.T) {
	before := object("SealedSecret", "shop/login", "encryptedData: {a: QUFB}")
	Change(t, "sealed-secrets/scope", before, object("SealedSecret", "blog/login", "encryptedData: {a: QUFB}"), `base revision ... namespace "shop"`)
	Change(t, "sealed-secrets/scope", before, object("SealedSecret", "blog/login", "encryptedData: {a: QkJC}"))
}

func TestScopeOnlyInTemplate(t *testing.T) {
	const template = "template: {metadata: {annotations: {sealedsecrets.bitnami.com/cluster-wide: 'true'}}}"
	Change(t, "sealed-secrets/scope", "", object("SealedSecret", "shop/login", "encryptedData: {a: QUFB}, "+template), "own annotations")
}
