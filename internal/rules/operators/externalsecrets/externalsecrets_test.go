package externalsecrets_test

import (
	"strconv"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string) string {
	return Document("external-secrets.io/v1", kind, id, "spec: {"+spec+"}")
}

func secret(spec string) string { return object("ExternalSecret", "shop/s", spec) }

const data = "data: [{secretKey: user}], "

func TestSpec(t *testing.T) {
	RunCases(t, "external-secrets/spec", Findings(secret,
		data+"refreshInterval: '0'", "",
		data+"refreshInterval: 1d", "error ... not a duration",
		"data: []", "error ... neither data nor dataFrom",
		"data: [{secretKey: a}, {secretKey: a}]", "warning ... data[1].secretKey",
		"data: [{secretKey: a}, {secretKey: a}], target: {deletionPolicy: Delete}", "",
		"dataFrom: [{extract: {}, sourceRef: {storeRef: {}}}, {sourceRef: {generatorRef: {}}}]", "",
		"dataFrom: [{extract: {}, find: {}}, {}, {sourceRef: {}}]", "extract and find AND none of AND neither generatorRef",
		data+"target: {creationPolicy: None, deletionPolicy: Merge}", "error ... creationPolicy None",
		data+"target: {template: {type: bootstrap.kubernetes.io/token}}", "makes a token",
		data+"target: {template: {templateFrom: [{target: labels}, {target: type}]}}", "templateFrom[1].target",
	))
	RunCases(t, "external-secrets/spec", []Case{{Name: "for many namespaces", Input: object("ClusterExternalSecret", "c", "externalSecretSpec: {}"), Want: []string{"externalSecretSpec.data"}}})
}

func TestTemplate(t *testing.T) {
	target := func(text string) string { return "target: {template: {data: {a: " + strconv.Quote(text) + "}}}" }
	RunCases(t, "external-secrets/template", Findings(func(text string) string { return secret(data + target(text)) },
		`{{ .user | b64enc }} {{ index . "user" }}`, "",
		`{{ with .user | fromJson }}{{ .inner }}{{ end }}`, "",
		`{{ if hasKey . "pass" }}{{ .pass }}{{ end }} {{ or .user .other }}`, "",
		`{{ .usr }}`, `warning ... reads .usr ... did you mean "user"?`,
		`{{ .user | b64encode }}`, `warning ... calls a function that ... did you mean "b64enc"?`,
		`{{ if .user }}{{ env "HOME" }}{{ end }}`, "calls a function, env, that",
		`{{ .user | pkcs12key | hexdec | toYaml | printf "%s" }}`, "",
		`{{ .db-user }}`, "does not parse",
		`{{ .${KEY} }}`, "",
	))
	RunCases(t, "external-secrets/template", []Case{{Name: "any key may come", Input: secret(data + "dataFrom: [{}], " + target("{{ .pass }}"))}})
}

func TestSharedTarget(t *testing.T) {
	RunCases(t, "external-secrets/shared-target", Findings(func(target string) string {
		return secret("") + object("ExternalSecret", "shop/t", "target: {"+target+"}")
	},
		"", "",
		"name: s", "warning ExternalSecret shop/t ... shop/s owns",
		"name: s, creationPolicy: Merge", "",
	))
}

func TestStoreRef(t *testing.T) {
	store := func(conditions string) string {
		return object("ClusterSecretStore", "vault", "conditions: ["+conditions+"]")
	}
	RunCases(t, "external-secrets/store-ref", Findings(func(spec string) string { return store("") + secret(spec) },
		data+"secretStoreRef: {name: vault}", "warning ... has one of the kind ClusterSecretStore",
		data+"secretStoreRef: {name: other}", "",
		data, "no store is named",
		"dataFrom: [{sourceRef: {generatorRef: {}}}]", "",
		"data: [{sourceRef: {storeRef: {name: valut, kind: ClusterSecretStore}}}]", `but has "vault"`,
	))
	user := secret(data + "secretStoreRef: {name: vault, kind: ClusterSecretStore}")
	const selecting = "{namespaceSelector: {matchLabels: {a: b}}}"
	RunCases(t, "external-secrets/store-ref", Findings(func(others string) string { return user + others },
		store("{namespaces: [bar]}"), `"shop" meets no condition`,
		store("{namespaces: [bar]}, {namespaceRegexes: [^sh]}"), "",
		store(selecting), "",
		store(selecting)+Document("v1", "Namespace", "shop"), "meets no condition",
	))
}

func TestStore(t *testing.T) {
	const credentials = "provider: {vault: {namespace: team, auth: {tokenSecretRef: {name: a, namespace: bar}}}}"
	RunCases(t, "external-secrets/store", []Case{
		{Name: "a regex", Input: object("ClusterSecretStore", "s", "conditions: [{namespaceRegexes: ['*-prod']}], "+credentials), Want: []string{"error ... not a regular expression"}},
		{Name: "another namespace", Input: object("SecretStore", "shop/s", "conditions: [{}], "+credentials), Want: []string{"do nothing here", "tokenSecretRef.namespace"}},
		{Name: "perhaps its own", Input: object("SecretStore", "s", credentials)},
	})
}
