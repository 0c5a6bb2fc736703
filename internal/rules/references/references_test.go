package references_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/manifest"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

// deployment takes the Pods' metadata, and entries of the container and of the Pod's spec.
func deployment(id, metadata, container, spec string) string {
	return Document("apps/v1", "Deployment", id, "spec: {template: {metadata: {"+metadata+"}, spec: {containers: [{name: main, "+container+"}], "+spec+"}}}")
}

func service(id, spec string) string { return Document("v1", "Service", id, "spec: {"+spec+"}") }

func gatewayObject(kind, id, spec string) string {
	return Document("gateway.networking.k8s.io/v1", kind, id, "spec: {"+spec+"}")
}

func externalSecret(spec string) string {
	return Document("external-secrets.io/v1", "ExternalSecret", "shop/db", "spec: {"+spec+"}")
}

func TestMissingKey(t *testing.T) {
	reader := deployment("shop/web", "", "env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: user}}}]", "")
	other := SecretWith("shop/db", "stringData: {users: x}")
	const fetched = "data: [{secretKey: pass}]"
	RunCases(t, "references/missing-key", Findings(func(holder string) string { return reader + holder },
		"", "",
		other, `warning ... secretKeyRef.key: Secret shop/db has no key "user" ... did you mean "users"?`,
		SecretWith("shop/db", "data: {user: eA==}"), "",
		SecretWith("bar/db", "data: {a: eA==}"), "",
		SecretWith("shop/db"), "",
		SecretWith("shop/db", `stringData: {"${KEY}": x}`), "",
		SecretWith("shop/db", "  annotations: {sealedsecrets.bitnami.com/patch: 'true'}", "data: {a: eA==}"), "",
		other+externalSecret(fetched+", target: {creationPolicy: Merge}"), "",
		externalSecret(fetched), "ExternalSecret shop/db gives its Secret no key",
		externalSecret(fetched+", dataFrom: [{}]"), "",
		externalSecret(fetched+", target: {name: other}"), "",
		externalSecret(fetched+", target: {template: {data: {user: x}}}"), "",
		externalSecret("data: [{secretKey: user}], target: {template: {data: {url: x}}}"), "gives its Secret no key",
		externalSecret("data: [{secretKey: user}], target: {template: {mergePolicy: Merge, data: {url: x}}}"), "",
		Document("bitnami.com/v1alpha1", "SealedSecret", "shop/db", "spec: {encryptedData: {pass: x}}"), "SealedSecret shop/db",
	))
	RunCases(t, "references/missing-key", Findings(func(parts string) string {
		mount, volume, _ := strings.Cut(parts, " | ")
		return deployment("web", "", "volumeMounts: [{"+mount+"}]", "volumes: [{name: v, "+volume+"}]") + Document("v1", "ConfigMap", "c", "data: {a: x}")
	},
		"name: v | configMap: {name: c, items: [{key: b}]}", "items[0].key ... cannot start",
		"name: v | configMap: {name: c, items: [{key: b}], optional: true}", "",
		"name: v | configMap: {name: c, items: [{key: '${KEY}'}]}", "",
		"name: unmounted | configMap: {name: c, items: [{key: b}]}", "",
		"name: v | projected: {sources: [{configMap: {name: c, items: [{key: b}]}}]}", "sources[0].configMap.items[0].key",
		"name: v, subPath: b | configMap: {name: c}", "volumeMounts[0].subPath ... empty folder",
		"name: v, subPath: a | configMap: {name: c}", "",
		"name: v, subPath: b | configMap: {name: c, items: [{key: a, path: b}]}", "",
	))
	JudgeTogether(t, "references/*", []string{reader, other}, "has no key")
}

func TestNearName(t *testing.T) {
	reading := func(id, name string) string {
		return deployment(id, "", "envFrom: [{secretRef: {name: '"+name+"'}}]", "")
	}
	RunCases(t, "references/near-name", Findings(func(names string) string {
		wanted, rendered, _ := strings.Cut(names, " ")
		return reading("shop/web", wanted) + SecretWith("shop/"+rendered)
	},
		"web-token web-token", "",
		"web-tokens web-token", `warning ... no Secret "web-tokens", but has "web-token"`,
		"web-tkoen web-token", "but has",
		"webtoken web-token", "but has",
		"web-token web-token-7h2k9f8m4t", "but has",
		"web-token web-token-production", "",
		"db-ro db-rw", "",
		"shard1 shard2", "",
		"db-east db-west", "",
		"usera-token userb-token", "",
		"web-tokem web-token", "but has",
		"web.token web-token", "but has",
		"db-wast db-west", "but has",
		"${web}-token web-token", "",
	))
	typo, meant := reading("shop/web", "web-tokens"), SecretWith("shop/web-token")
	RunCases(t, "references/near-name", []Case{
		{Name: "the other is in use", Input: typo + meant + reading("shop/admin", "web-token")},
		{Name: "a custom resource uses it", Input: typo + meant + Document("example.com/v1", "Database", "shop/d", "spec: {users: [{secret: web-token}]}")},
		{
			Name: "a custom resource has its name", Want: []string{"but has"},
			Input: typo + meant + Document("example.com/v1", "Database", "shop/web-token", "spec: {selector: {app: web-token}}"),
		},
		{Name: "a flag names it", Input: typo + meant + deployment("shop/proxy", "", "args: [--tls-secret=shop/web-token]", "")},
		{Name: "a ServiceAccount pulls with it", Input: typo + meant + Document("v1", "ServiceAccount", "shop/a", "imagePullSecrets: [{name: web-token}]")},
		{Name: "optional", Input: strings.Replace(typo, "'web-tokens'", "web-tokens, optional: true", 1) + meant},
		{Name: "a pull secret", Input: deployment("shop/web", "", "", "imagePullSecrets: [{name: web-tokens}]") + meant, Want: []string{"but has"}},
		{Name: "another namespace", Input: typo + SecretWith("bar/web-token")},
		{Name: "a controller makes it", Input: typo + meant + externalSecret("target: {name: web-tokens}")},
		{Name: "a controller makes the other", Input: typo + externalSecret("target: {name: web-token}"), Want: []string{`but has "web-token"`}},
		{Name: "the cluster has it", Input: typo + meant, Settings: Holding(t, SecretWith("shop/web-tokens"))},
		{
			Name: "an autoscaler", Want: []string{`no Deployment "worker", but has "workers"`},
			Input: deployment("workers", "", "", "") + Document("keda.sh/v1alpha1", "ScaledObject", "s", "spec: {scaleTargetRef: {name: worker}}"),
		},
	})
}

func TestNearNameOfWorkloads(t *testing.T) {
	scaler := func(kind string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", "shop/"+strings.ToLower(kind), "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: "+kind+", name: db}}")
	}
	governed := func(id, name string) string {
		return Document("apps/v1", "StatefulSet", id, "spec: {serviceName: "+name+"}")
	}
	set := governed("shop/db", "db-pods")
	RunCases(t, "references/near-name", Findings(func(others string) string { return set + others },
		scaler("Deployment"), `no Deployment "db", but has one of the kind StatefulSet`,
		scaler("Deployment")+scaler("StatefulSet"), "",
		service("shop/db-pods", ""), "",
		service("shop/db-pod", ""), `spec.serviceName ... but has "db-pod"`,
		service("shop/db-pod", "")+governed("shop/other", "db-pod"), "",
	))
}

func TestNearNameOfBindings(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	binding := func(role, subject string) string {
		return Document(rbac, "RoleBinding", "shop/b", "roleRef: {"+role+"}", "subjects: [{"+subject+"}]")
	}
	runner := Document("v1", "ServiceAccount", "shop/runner") + binding("", "kind: ServiceAccount, name: runner")
	existing := Document(rbac, "Role", "shop/reader") + Document(rbac, "ClusterRole", "viewer") + Document(rbac, "ClusterRole", "admins") +
		Document("v1", "ServiceAccount", "shop/deployer") + deployment("shop/web", "", "", "serviceAccountName: deployer")
	RunCases(t, "references/near-name", Findings(func(bindings string) string { return existing + bindings },
		binding("kind: Role, name: reader", "kind: ServiceAccount, name: deployer"), "",
		binding("kind: Role, name: raeder", "kind: ServiceAccount, name: deploier"), `but has "reader" AND but has "deployer"`,
		binding("kind: Role, name: raeder", "")+binding("kind: Role, name: reader", ""), "",
		binding("kind: ClusterRole, name: veiwer", "kind: User, name: deploier"), `but has "viewer"`,
		deployment("shop/job", "", "", "serviceAccountName: runer")+runner+Document("example.com/v1", "Site", "shop/s", "spec: {service: runner}"), `but has "runner"`,
		deployment("shop/job", "", "", "serviceAccountName: runer")+runner+Document("example.com/v1", "Site", "shop/s", "spec: {serviceAccountRef: {name: runner}}"), "",
		binding("kind: Role, name: viewer", ""), "but has one of the kind ClusterRole",
		binding("kind: ClusterRole, name: admin", "kind: ServiceAccount, name: deploier, namespace: bar"), "",
	))
}

func TestServiceSelector(t *testing.T) {
	front := service("shop/front", "selector: {app: web, tier: front}")
	pods := func(id, labels string) string { return deployment(id, "labels: {"+labels+"}", "", "") }
	back := pods("shop/web", "app: web, tier: back")
	RunCases(t, "references/service-selector", Findings(func(others string) string { return front + others },
		"", "",
		back, "warning ... spec.selector.tier ... Deployment shop/web have tier: back",
		back+service("shop/back", "selector: {tier: back}"), "",
		pods("shop/web", "app: web, tier: frnot")+service("shop/all", "selector: {app: web}"), "have tier: frnot",
		back+pods("other", "app: web, tier: front"), "",
		pods("shop/front", "app: web, tier: back")+service("shop/back", "selector: {tier: back}"), "have tier: back",
		pods("shop/web", "app: web"), "",
		pods("shop/front", "app: web"), "have no label tier",
		strings.Replace(pods("shop/web", "app: web"), "\nspec:", "\n  labels: {tier: front}\nspec:", 1), "no label tier, which only the workload itself has",
		pods("shop/db", "app: db, tier: front"), "",
		pods("shop/web", "app: web, teir: front"), "have teir: front",
		pods("shop/web", "app.kubernetes.io/name: web, tier: front"), "selector.app ... app.kubernetes.io/name: web",
		pods("shop/web", "app: db, tier: back"), "",
		pods("bar/web", "app: web, tier: back"), "",
		pods("shop/web", "app: web, tier: '${TIER}'"), "",
		strings.NewReplacer("apps/v1", "batch/v1", "Deployment", "Job").Replace(back), "",
	))
	RunCases(t, "references/service-selector", []Case{
		{Name: "one label and one name", Input: service("web", "selector: {app: a}") + pods("web", "app: b"), Want: []string{"have app: b"}},
		{Name: "one label", Input: service("web", "selector: {app: a}") + pods("db", "app: b")},
		{Name: "one label with a typo", Input: service("s", "selector: {app: fronted}") + pods("web", "app: frontend"), Want: []string{"have app: frontend"}},
		{Name: "a leader", Input: service("db", "selector: {app: db, role: master}") + pods("db", "app: db")},
		{Name: "only the release agrees", Input: service("db", "selector: {release: a, component: db}") + pods("worker", "release: a, component: worker")},
		{Name: "one Pod of many", Input: service("web", "selector: {app: a, statefulset.kubernetes.io/pod-name: web-0}") + pods("web", "app: a")},
	})
	JudgeTogether(t, "references/*", []string{front, back})
	JudgeTogether(t, "references/*", []string{front + back, pods("shop/other", "app: web, tier: front")})
}

func TestPorts(t *testing.T) {
	const labels, ports = "labels: {app: web}", "ports: [{name: http}, {name: dns, protocol: UDP}]"
	pods := deployment("web", labels, ports, "initContainers: [{restartPolicy: Always, ports: [{name: proxy}]}, {ports: [{name: setup}]}]")
	selecting := func(spec string) string { return service("web", "selector: {app: web}, "+spec) }
	RunCases(t, "references/target-port", Findings(func(spec string) string { return selecting(spec) + pods },
		"ports: [{targetPort: http}, {targetPort: 1}, {targetPort: proxy}, {targetPort: dns, protocol: UDP}]", "",
		"ports: [{targetPort: http}, {targetPort: dns}]", `warning ... ports[1].targetPort ... TCP port named "dns" ... "dns" (UDP)`,
		"ports: [{targetPort: setup}]", `named "setup"`,
		"ports: [{targetPort: '${PORT}'}]", "",
		"clusterIP: None, ports: [{targetPort: http}, {targetPort: tls}]", "",
		"clusterIP: None, ports: [{targetPort: tls}]", `named "tls"`,
	))
	admin := selecting("ports: [{targetPort: admin}]")
	RunCases(t, "references/target-port", []Case{
		{Name: "no Pods", Input: admin},
		{Name: "other Pods have it", Input: admin + pods + deployment("admin", labels, "ports: [{name: admin}]", "")},
		{Name: "injected", Input: admin + deployment("web", labels+", annotations: {sidecar.istio.io/inject: 'true'}", ports, "")},
	})
	RunCases(t, "references/probe-port", Findings(func(probe string) string {
		return deployment("web", "", ports+", "+probe, "initContainers: [{ports: [{name: proxy}]}]")
	},
		"livenessProbe: {httpGet: {port: http}}, startupProbe: {tcpSocket: {port: 80}}", "",
		"readinessProbe: {tcpSocket: {port: proxy}}", `warning ... no port named "proxy", so its readinessProbe`,
		"lifecycle: {preStop: {httpGet: {port: admin}}}", "its preStop",
	))
}

func TestBackendPort(t *testing.T) {
	web := service("shop/web", "ports: [{name: http, port: 80, targetPort: 8080}]") + service("shop/out", "type: ExternalName")
	RunCases(t, "references/backend-port", Findings(func(backend string) string {
		path := "{backend: {service: {" + backend + "}}}"
		return web + Document("networking.k8s.io/v1", "Ingress", "shop/i", "spec: {rules: [{http: {paths: ["+path+", "+path+"]}}]}")
	},
		"name: web, port: {number: 80}", "",
		"name: web, port: {name: http}", "",
		"name: web, port: {number: 8080}", "warning ... no port 8080; that is its targetPort",
		"name: web, port: {name: web}", `no port "web"; it has 80 ("http")`,
		"name: web, port: {name: use-annotation}", "",
		"name: out, port: {number: 1}", "",
		"name: absent, port: {number: 1}", "",
	))
	RunCases(t, "references/backend-port", Findings(func(backend string) string {
		return web + gatewayObject("GRPCRoute", "bar/r", "rules: [{backendRefs: [{name: web, port: 81, "+backend+"}]}]")
	},
		"namespace: shop", "no port 81",
		"weight: 1", "",
		"namespace: shop, kind: Backend, group: example.com", "",
	))
}

func TestRouteParent(t *testing.T) {
	gateway := gatewayObject("Gateway", "edge/g", "listeners: ["+
		"{name: own, protocol: HTTP, port: 80}, "+
		"{name: all, protocol: HTTPS, port: 443, hostname: '*.example.com', allowedRoutes: {namespaces: {from: All}}}, "+
		"{name: tcp, protocol: TCP, port: 22, allowedRoutes: {namespaces: {from: All}}}, "+
		"{name: grpc, protocol: HTTP, port: 81, allowedRoutes: {kinds: [{kind: GRPCRoute}]}}, "+
		"{name: some, protocol: HTTP, port: 82, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {public: 'yes'}}}}}]")
	route := func(id, parent, hostnames string) string {
		return gatewayObject("HTTPRoute", id, "parentRefs: [{name: g, namespace: edge, "+parent+"}], hostnames: ["+hostnames+"]")
	}
	RunCases(t, "references/route-parent", Findings(func(routes string) string { return gateway + routes },
		route("shop/r", "", ""), "",
		route("shop/r", "sectionName: all", "a.b.example.com"), "",
		route("shop/r", "sectionName: all", "'*.com'"), "",
		route("shop/r", "sectionName: all", "example.com"), "warning ... parentRefs[0] ... none shares a hostname",
		route("shop/r", "sectionName: all", "'shop.${DOMAIN}'"), "",
		route("shop/r", "sectionName: https", ""), `none is named "https"`,
		route("shop/r", "sectionName: all, port: 80", ""), "(all), none has the port 80",
		route("shop/r", "sectionName: own", ""), `none allows routes from the namespace "shop"`,
		route("r", "sectionName: own", ""), "",
		route("edge/r", "sectionName: tcp", ""), "none takes the kind HTTPRoute",
		route("edge/r", "sectionName: grpc", ""), "none takes the kind HTTPRoute",
		route("shop/r", "sectionName: some", ""), "",
		route("shop/r", "sectionName: some", "")+Document("v1", "Namespace", "shop"), "none allows",
		route("shop/r", "sectionName: x, kind: ListenerSet", ""), "",
	))
	JudgeTogether(t, "references/*", []string{gateway, route("shop/r", "sectionName: own", "")}, "none allows")
}

func TestReferenceGrant(t *testing.T) {
	route := gatewayObject("HTTPRoute", "shop/r", "rules: [{backendRefs: [{name: api, namespace: bar, port: 80}]}]")
	grant := func(from, to string) string {
		return gatewayObject("ReferenceGrant", "bar/g", "from: [{group: gateway.networking.k8s.io, "+from+"}], to: [{group: '', "+to+"}]")
	}
	const fromShop = "kind: HTTPRoute, namespace: shop"
	api := service("bar/api", "")
	RunCases(t, "references/reference-grant", Findings(func(others string) string { return route + others },
		"", "",
		api, `warning ... no ReferenceGrant in "bar" lets this HTTPRoute of "shop" use the Service "api"`,
		api+grant(fromShop, "kind: Service"), "",
		grant(fromShop, "kind: Service, name: api"), "",
		grant(fromShop, "kind: Service, name: other"), "no ReferenceGrant",
		grant(fromShop, "kind: Secret"), "no ReferenceGrant",
		grant("kind: GRPCRoute, namespace: shop", "kind: Service"), "no ReferenceGrant",
		grant("kind: HTTPRoute, namespace: '${NS}'", "kind: Service"), "",
	))
	RunCases(t, "references/reference-grant", []Case{
		{Name: "the cluster has one", Input: route + api, Settings: Holding(t, grant(fromShop, "kind: Service"))},
		{Name: "perhaps the same namespace", Input: strings.Replace(route, "  namespace: shop\n", "", 1) + api},
		{
			Name: "a certificate", Want: []string{`lets this Gateway of "edge" use the Secret "tls"`},
			Input: gatewayObject("Gateway", "edge/g", "listeners: [{tls: {certificateRefs: [{name: tls, namespace: bar}]}}]") + SecretWith("bar/tls"),
		},
	})
}

func TestAutoscalerRequests(t *testing.T) {
	autoscaler := func(spec string) string {
		return Document("autoscaling/v2", "HorizontalPodAutoscaler", "shop/h", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, "+spec+"}")
	}
	const cpu = "resources: {limits: {cpu: 1}}"
	bare, sidecar := deployment("shop/web", "", "", ""), deployment("shop/web", "", cpu, "initContainers: [{name: proxy, restartPolicy: Always}]")
	defaults := Document("v1", "LimitRange", "shop/l", "spec: {limits: [{type: Container, default: {cpu: 1}}]}")
	RunCases(t, "references/autoscaler-requests", Findings(func(others string) string { return autoscaler("") + others },
		"", "",
		bare, "warning ... no cpu request for main",
		bare+defaults, "",
		sidecar, "no cpu request for proxy,",
		deployment("shop/web", "", cpu, "initContainers: [{name: setup}]"), "",
		deployment("shop/web", "", "", cpu), "",
	))
	RunCases(t, "references/autoscaler-requests", Findings(func(metric string) string { return autoscaler("metrics: [{"+metric+"}]") + sidecar },
		"resource: {name: cpu, target: {averageValue: 1}}", "",
		"resource: {name: memory, target: {averageUtilization: 1}}", "no memory request for proxy and main",
		"containerResource: {name: cpu, container: main, target: {averageUtilization: 1}}", "",
		"containerResource: {name: cpu, container: proxy, target: {averageUtilization: 1}}", "for proxy",
		"containerResource: {name: cpu, container: app, target: {averageValue: 1}}", `containerResource.container ... has no container "app"`,
		"containerResource: {name: cpu, container: istio-proxy, target: {averageUtilization: 1}}", "",
	))
	RunCases(t, "references/autoscaler-requests", []Case{{Name: "the cluster's defaults", Input: autoscaler("") + bare, Settings: Holding(t, defaults)}})
}

// partialApp is a deployer for an Application with the sync option Validate=false.
type partialApp struct{ kubectl.Deployer }

func (partialApp) Schedule(*manifest.Object) deploy.Schedule {
	return deploy.Schedule{IsApplied: true, IsPartial: true}
}

func TestPartialObjectsAreSkipped(t *testing.T) {
	// The live container may have the port.
	probing := deployment("shop/web", "", "readinessProbe: {httpGet: {port: http}}", "")
	partial := strings.Replace(probing, "metadata:\n", "metadata:\n  annotations: {argocd.argoproj.io/sync-options: Validate=false}\n", 1)
	RunCases(t, "references/probe-port", []Case{
		{Name: "complete", Input: probing, Want: []string{`no port named "http"`}},
		{Name: "the object has the option", Input: partial},
		{Name: "the app has the option", Input: probing, App: deploy.App{Deployer: partialApp{}}},
	})
}
