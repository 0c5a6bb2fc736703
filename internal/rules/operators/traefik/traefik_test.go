package traefik_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("traefik.io/v1alpha1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestMatch(t *testing.T) {
	RunTable(t, "traefik/spec", func(part string) string {
		return object("IngressRoute", "r", "routes: [{match: '"+part+"'}]")
	},
		"Host(`a`) && !(PathPrefix(\"/b\") || Header(`c`, `d`))", "",
		"Host(`${HOST}`, `b`)", "",
		"Host(`a`) & Path(`/`)", "error ... does not parse",
		"Host(`a`) && PathPrefix(`/b`", "error ... does not parse",
		"Host(a.example)", "error ... does not parse",
		"Host(`a`, `b`)", "warning ... Host has 2 values",
		"Headers(`a`, `b`) && Path(`api`)", "no matcher Headers AND does not start with /",
	)
}

func TestMiddleware(t *testing.T) {
	RunTable(t, "traefik/spec", func(part string) string {
		return object("Middleware", "m", part)
	},
		"headers: {stsSeconds: 1}", "",
		"headers: {stsSeconds: 1}, stripPrefix: {prefixes: [/a]}", "headers and stripPrefix",
	)
}

func TestAnnotation(t *testing.T) {
	RunTable(t, "traefik/annotations", func(part string) string {
		return object("Middleware", "edge/secure.headers", "") + object("Middleware", "edge/login", "") +
			Document("networking.k8s.io/v1", "Ingress", "shop/i", "  annotations: {traefik.ingress.kubernetes.io/router.middlewares: '"+part+"'}")
	},
		"edge-secure-headers@kubernetescrd, edge-login@kubernetescrd,a@file,other-a@kubernetescrd", "",
		"edge-login", "does not end in @kubernetescrd",
		"shop-login@kubernetescrd", `which has "edge-login@kubernetescrd"`,
		"edge-secure.headers@kubernetescrd", `which has "edge-secure-headers@kubernetescrd"`,
		"unknown@kubernetescrd", "not of the form",
	)
}

func TestRemovedMiddleware(t *testing.T) {
	users := object("IngressRoute", "shop/r", "routes: [{middlewares: [{name: login, namespace: edge}, {name: a@file}]}]") +
		Document("networking.k8s.io/v1", "Ingress", "shop/i", "  annotations: {traefik.ingress.kubernetes.io/router.middlewares: edge-login@kubernetescrd}")
	Change(t, "traefik/*", users+object("Middleware", "edge/login", ""), users, "IngressRoute ... takes away", "Ingress ... takes away")
}
