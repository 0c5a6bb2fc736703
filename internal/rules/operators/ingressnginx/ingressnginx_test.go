package ingressnginx_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func ingress(id, annotations, path string) string {
	return Document("networking.k8s.io/v1", "Ingress", id, "  annotations: {"+annotations+"}",
		"spec: {ingressClassName: nginx, rules: [{host: a, http: {paths: [{pathType: Prefix, path: '"+path+"'}]}}]}")
}

const prefix = "nginx.ingress.kubernetes.io/"

func TestAnnotations(t *testing.T) {
	RunTable(t, "ingress-nginx/annotations", func(part string) string {
		return ingress("i", prefix+part, "/(.*)")
	},
		"proxy-body-size: '0'", "",
		"proxy-body-size: 50M", "",
		"proxy-body-size: 50Mi", "not a size",
		"whitelist-source-range: '10.0.0.0/8, 10.1.1.1'", "",
		"whitelist-source-range: '10.0.0.0/8 10.1.1.1'", "no CIDR",
		"backend-protocol: https", "",
		"ssl-redirct: 'true'", "but there is ssl-redirect",
		"limit-rate: '1'", "",
		"canary-weight: '10'", "no canary",
		"rewrite-target: /$1", "",
		"rewrite-target: /$2", "captures a group 2",
	)
}

func TestAdmission(t *testing.T) {
	class := func(controller string) string {
		return Document("networking.k8s.io/v1", "IngressClass", "nginx", "spec: {controller: "+controller+"}")
	}
	settings := func(version, data string) string {
		return Document("v1", "ConfigMap", "edge/ingress-nginx-controller",
			"  labels: {app.kubernetes.io/name: ingress-nginx, app.kubernetes.io/version: "+version+"}", "data: {"+data+"}")
	}
	own, snippet := class("k8s.io/ingress-nginx"), ingress("shop/i", prefix+"server-snippet: a", "/")
	RunTable(t, "ingress-nginx/admission", func(all string) string { return all },
		own+ingress("shop/i", "", "/a+"), "special characters",
		own+ingress("shop/i", "", "/.well-known"), "",
		class("nginx.org/ingress-controller")+ingress("shop/i", prefix+"a: b", "/a+"), "",
		own+settings("1.11.5", "")+ingress("shop/i", "", "/a+"), "",
		own+settings("1.13.0", "strict-validate-path-type: 'false'")+ingress("shop/i", "", "/a+"), "",
		snippet, "",
		snippet+settings("1.13.0", ""), "lacks allow-snippet-annotations",
		snippet+settings("1.13.0", "allow-snippet-annotations: 'true'"), "lacks annotations-risk-level",
		snippet+settings("1.11.5", "allow-snippet-annotations: 'true'"), "",
		own+ingress("shop/i", "", "/")+ingress("blog/i", "", "/"), "blog/i ... shop/i has the host",
		own+ingress("shop/i", "", "/")+ingress("shop/j", prefix+"canary: 'true'", "/"), "",
	)
}
