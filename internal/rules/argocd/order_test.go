package argocd_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func annotated(apiVersion, kind, id, annotations string, lines ...string) string {
	return Document(apiVersion, kind, id, append([]string{"  annotations: {" + annotations + "}"}, lines...)...)
}

func inWave(number string) string { return "argocd.argoproj.io/sync-wave: '" + number + "'" }

func jobWith(annotations, pod string) string {
	return annotated("batch/v1", "Job", "shop/job", annotations, "spec: {template: {spec: {"+pod+"}}}")
}

const preSync = "helm.sh/hook: pre-install"

func TestSyncOrder(t *testing.T) {
	account := func(annotations string) string { return annotated("v1", "ServiceAccount", "shop/a", annotations) }
	job := func(annotations string) string { return jobWith(annotations, "serviceAccountName: a") }
	RunCases(t, "argocd/sync-order", []Case{
		{Name: "a hook", Input: job(preSync) + account(""), Want: []string{"warning ... in PreSync, before ServiceAccount shop/a (wave 0)"}},
		{Name: "a wave", Input: job(inWave("-1")) + account(""), Want: []string{"in wave -1"}},
		{Name: "a weight", Input: job(preSync) + account(preSync+", helm.sh/hook-weight: '1'"), Want: []string{"(PreSync wave 1)"}},
		{Name: "the wave beats the weight", Input: job("") + account(inWave("0")+", helm.sh/hook-weight: '1'")},
		{Name: "the phase beats the wave", Input: job("helm.sh/hook: post-install, "+inWave("-9")) + account(inWave("9"))},
		{Name: "Argo CD's hook beats Helm's", Input: job(preSync+", argocd.argoproj.io/hook: Sync") + account("")},
		{Name: "together", Input: job(preSync) + account(preSync)},
		{Name: "an early copy", Input: job(preSync) + account("") + account(preSync)},
		{Name: "a test", Input: job("helm.sh/hook: test") + account(inWave("1"))},
		{Name: "absent", Input: job(preSync)},
		{Name: "a placeholder", Input: job(inWave("${WAVE}")) + account(inWave("1"))},
		{Name: "live", Input: job(preSync) + account(""), Settings: Holding(t, account(""))},
		{Name: "kubectl", Input: job(preSync) + account(""), Settings: config.Config{Apply: config.ServerSide}},
		{
			Name: "an autoscaler", Want: []string{"before Deployment web (wave 1)"},
			Input: annotated("apps/v1", "Deployment", "web", inWave("1")) + Document("autoscaling/v2", "HorizontalPodAutoscaler", "h", "spec: {scaleTargetRef: {kind: Deployment, name: web}}"),
		},
	})
	later := Document("v1", "Service", "shop/db") + Document("v1", "ConfigMap", "shop/c") + Document("external-secrets.io/v1", "ExternalSecret", "shop/s")
	RunCases(t, "argocd/sync-order", Findings(func(container string) string { return jobWith(preSync, "containers: [{"+container+"}]") + later },
		"envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}]", "before ConfigMap shop/c (wave 0) and ExternalSecret shop/s (wave 0)",
		"envFrom: [{configMapRef: {name: c, optional: true}}]", "",
		"env: [{name: PGHOST, value: db}]", "env[0].value ... Service shop/db",
		"env: [{name: DATABASE_URL, value: 'postgres://u:p@db.shop.svc:5432/x'}]", "Service shop/db",
		"env: [{name: DB_NAME, value: db}, {name: DB_HOST, value: db.example.com}]", "",
		"env: [{name: DB_SERVER_TYPE, value: db}, {name: UPGRADE_NOTICE_URL, value: 'http://db'}, {name: DB_GHOST, value: db}]", "",
		"env: [{name: APP_DB_READ_HOST, value: db}]", "seems to call; if it needs an answer",
		"env: [{name: DB_HOST, value: 'db.${DOMAIN}'}]", "",
		"env: [{name: REDIS_HOST, value: db}]", "Service shop/db",
		"env: [{name: REDIS_HOST, value: db}, {name: DB_HOST, value: elsewhere}]", "",
		`args: ['curl "http://db"']`, "args[0] ... Service shop/db",
		"command: [pg_isready, --host=db]", "command[1] ... Service shop/db",
		"args: [migrate, '--url=jdbc:postgresql://db/x']", "Service shop/db",
		"args: [setup, '--public-url=http://db']", "",
		"command: [echo, 'run curl http://db']", "",
		"env: [{name: TO, value: db}], args: ['nc -z ${TO} ${PORT}']", "Service shop/db",
	))
	RunCases(t, "argocd/sync-order", Findings(func(script string) string {
		return annotated("apps/v1", "Deployment", "shop/web", inWave("-1"), "spec: {template: {spec: {initContainers: [{command: [sh, -c, "+strconv.Quote(script)+"]}]}}}") + later
	},
		"until pg_isready -h db; do sleep 1; done", "initContainers[0].command[2] ... in wave -1, before Service shop/db",
		"pg_isready -h elsewhere -d db", "",
		"echo waiting && until nc -z \\\n db.shop.svc.cluster.local 5432; do sleep 1; done", "Service shop/db",
		"nc -z db.bar.svc 5432", "",
		"nc -z elsewhere 5432; touch db", "",
		"while ! /bin/wget -q db:80/ready; do :; done", "Service shop/db",
		"curl -o db https://example.com", "",
		"curl http://db || true", "",
		`echo "later; curl http://db" # curl http://db`, "",
		"cat <<END\nurl: postgres://db\nEND", "",
	))
	settings := func(data string) string {
		return annotated("v1", "ConfigMap", "shop/early", preSync, "data: {"+data+"}") + later
	}
	reading := func(container string) string { return jobWith(preSync, "containers: [{"+container+"}]") }
	const whole = "envFrom: [{configMapRef: {name: early}}]"
	RunCases(t, "argocd/sync-order", []Case{
		{Name: "from a ConfigMap", Input: reading(whole) + settings("DB_HOST: db"), Want: []string{"configMapRef.name ... Service shop/db"}},
		{Name: "overridden", Input: reading(whole+", env: [{name: DB_HOST, value: elsewhere}]") + settings("DB_HOST: db")},
		{Name: "a cache among all settings", Input: reading(whole) + settings("REDIS_HOST: db")},
		{Name: "from a key", Input: reading("env: [{name: DB_HOST, valueFrom: {configMapKeyRef: {name: early, key: a}}}]") + settings("a: db"), Want: []string{"Service shop/db"}},
		{Name: "a sidecar", Input: jobWith(preSync, "initContainers: [{restartPolicy: Always, args: [nc, db]}]") + later},
		{
			Name: "a server",
			Input: annotated("apps/v1", "Deployment", "shop/web", inWave("-1"),
				"spec: {template: {spec: {initContainers: [{env: [{name: DB_HOST, value: db}]}], containers: [{args: [nc, db]}]}}}") + later,
		},
	})
	RunCases(t, "argocd/sync-order", Findings(func(variant string) string {
		kind, strategy, _ := strings.Cut(variant, " ")
		return annotated("apps/v1", kind, "shop/w", inWave("-1"), "spec: {updateStrategy: {type: "+strategy+"}, template: {spec: {serviceAccountName: a}}}") + account("")
	},
		"DaemonSet OnDelete", "",
		"DaemonSet RollingUpdate", "which it needs",
		"StatefulSet OnDelete", "which it needs",
	))
	JudgeTogether(t, "argocd/sync-order", []string{job(preSync), account("")})
	JudgeTogether(t, "argocd/sync-order", []string{job(preSync) + account(""), account("")})
	JudgeTogether(t, "argocd/sync-order", []string{job(preSync) + account(""), later}, "ServiceAccount")
}

func TestSyncOrderOfOperators(t *testing.T) {
	const certManager, externalSecrets = "cert-manager.io/v1", "external-secrets.io/v1"
	early := func(apiVersion, kind, spec string) string {
		return annotated(apiVersion, kind, "shop/early", inWave("-1"), "spec: {"+spec+"}")
	}
	later := Document(certManager, "Issuer", "shop/own") + Document(certManager, "ClusterIssuer", "all") + Document(certManager, "Certificate", "shop/c", "spec: {secretName: ca}") +
		Document(externalSecrets, "SecretStore", "shop/own") + Document(externalSecrets, "ClusterSecretStore", "all")
	RunCases(t, "argocd/sync-order", Findings(func(first string) string { return first + later },
		early(certManager, "Certificate", "issuerRef: {name: own}"), "issuerRef.name ... before Issuer shop/own (wave 0), which it needs",
		early(certManager, "Certificate", "issuerRef: {name: all, kind: ClusterIssuer}"), "before ClusterIssuer all",
		early(certManager, "Certificate", "issuerRef: {name: own, group: example.com}"), "",
		Document(certManager, "Certificate", "shop/with", "spec: {issuerRef: {name: own}}"), "",
		early(certManager, "Issuer", "ca: {secretName: ca}"), "before Certificate shop/c",
		early(externalSecrets, "ExternalSecret", "secretStoreRef: {name: own}, data: [{}]"), "before SecretStore shop/own",
		early(externalSecrets, "ExternalSecret", "data: [{sourceRef: {storeRef: {name: all, kind: ClusterSecretStore}}}]"), "before ClusterSecretStore all",
		early(externalSecrets, "ExternalSecret", "secretStoreRef: {name: own}, dataFrom: [{sourceRef: {generatorRef: {name: own}}}]"), "",
	))
	asking := early(certManager, "Certificate", "issuerRef: {name: all, kind: ClusterIssuer}")
	RunCases(t, "argocd/sync-order", []Case{{Name: "live", Input: asking + later, Settings: Holding(t, Document(certManager, "ClusterIssuer", "all"))}})
}

func TestWaitingClaim(t *testing.T) {
	claim := func(spec string) string { return Document("v1", "PersistentVolumeClaim", "shop/c", "spec: {"+spec+"}") }
	consumer := func(number string) string {
		return jobWith(inWave(number), "volumes: [{persistentVolumeClaim: {claimName: c}}]")
	}
	class := func(name, mode string) string {
		return annotated("storage.k8s.io/v1", "StorageClass", name, "storageclass.kubernetes.io/is-default-class: 'true'", "volumeBindingMode: "+mode)
	}
	local, waiting := claim("storageClassName: local-path"), class("zonal", "WaitForFirstConsumer")
	RunCases(t, "argocd/waiting-claim", []Case{
		{Name: "a well-known class", Input: local + consumer("1"), Want: []string{`warning ... "local-path" ... Job shop/job comes only in wave 1`}},
		{Name: "that class redefined", Input: local + consumer("1") + class("local-path", "Immediate")},
		{Name: "one consumer in time", Input: local + consumer("1") + consumer("0")},
		{Name: "no consumer", Input: local},
		{Name: "an unknown class", Input: claim("") + consumer("1")},
		{Name: "the default class", Input: claim("") + consumer("1") + waiting, Want: []string{`"zonal"`}},
		{Name: "the cluster's class", Input: claim("") + consumer("1"), Settings: Holding(t, waiting), Want: []string{`"zonal"`}},
		{Name: "no class", Input: claim("storageClassName: ''") + consumer("1") + waiting},
		{Name: "a volume of its own", Input: claim("volumeName: v") + consumer("1") + waiting},
	})
	cron := func(schedule string) string {
		return Document("batch/v1", "CronJob", "shop/backup",
			"spec: {schedule: '"+schedule+"', jobTemplate: {spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: c}}]}}}}}")
	}
	next := annotated("v1", "ConfigMap", "shop/next", inWave("1"))
	RunCases(t, "argocd/waiting-claim", Findings(func(others string) string { return local + others },
		cron("@daily")+next, "only CronJob shop/backup uses it by then",
		cron("0 3 * * *")+consumer("1"), "stops until that runs",
		cron("*/5 * * * *")+next, "",
		cron("@daily")+consumer("0")+next, "",
		cron("@daily"), "",
	))
	JudgeTogether(t, "argocd/waiting-claim", []string{local + cron("@daily"), next})
	JudgeTogether(t, "argocd/waiting-claim", []string{local + cron("@daily") + next, waiting}, "until that runs")
	JudgeTogether(t, "argocd/waiting-claim", []string{local, consumer("1")})
	JudgeTogether(t, "argocd/waiting-claim", []string{claim("") + consumer("1"), waiting}, "zonal")
}

func TestSyncAnnotations(t *testing.T) {
	RunCases(t, "argocd/sync-annotations", Findings(func(annotations string) string { return annotated("v1", "ConfigMap", "c", annotations) },
		inWave("-5")+", argocd.argoproj.io/hook: 'PreSync, PostDelete', helm.sh/hook: test-success", "",
		inWave("1.5"), `warning ... "1.5" is no integer ... wave 0`,
		inWave("x")+", helm.sh/hook-weight: '3'", "wave 3",
		inWave("${WAVE}"), "",
		"argocd.argoproj.io/hook: presync", `never applies the object; did you mean "PreSync"?`,
		"helm.sh/hook: 'pre-install,pre-update'", `"pre-update", and skips it`,
		"helm.sh/hook-delete-policy: HookSucceeded", `did you mean "hook-succeeded"?`,
		"argocd.argoproj.io/sync-waves: '1'", `did you mean "argocd.argoproj.io/sync-wave"?`,
		"argocd.argoproj.io/compare-options: IgnoreExtraneous", "",
	))
}
