package e2e

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestRenderCommand(t *testing.T) {
	testenv.Program(t, "helm")
	repository := writePluginRepository(t, testenv.Tree{
		"apps/own/.preadmit.yaml": "disable: [server/*]", "apps/own/monitor.yaml": actionless, "apps/bad/bad.yaml": refusedPort,
	})
	for args, want := range map[string][]string{
		"apps/chart -n shop --kube-version v1.33.1-eks-1 --api-versions example.com/v1/Widget --release-name web": {addedAction, "shop v1.33.1 true", "from-crds"},
		`apps/chart -f common/values.yaml --inline-values {"a":0} --set b=1 --set-string c=1 --skip-crds`:         {`"a":0,"b":1,"c":"1","region":"eu"`, "!from-crds"},
		"apps/overlay --name-prefix a- --name-suffix -z --kustomize-namespace eu":                                 {addedAction, "name: a-web-z", "namespace: eu"},
		"apps/plain --recurse --include below/*":                                                                  {"name: below", "!ServiceMonitor"},
		"apps/plain/monitor.yaml":                                                                                 {addedAction},
		"apps/own":                                                                                                {"ServiceMonitor", "!" + addedAction},
		"apps/own --disable otel/*":                                                                               {addedAction},
		"apps/empty --allow-empty":                                                                                {"!kind"},
	} {
		expectParts(t, call{args: strings.Fields("render " + args), dir: repository}.succeed(t).stdout, want...)
	}
	for args, code := range map[string]int{
		"apps/empty": 1, "apps/bad": 1, "apps/chart --max-size 100": 1,
		"apps/missing": 2, "apps/plain apps/chart": 2, "apps/plain --set a=b": 2, "apps/chart -f gone.yaml": 2,
	} {
		if got := (call{args: strings.Fields("render " + args), dir: repository}).run(t); got.code != code || got.stdout != "" || got.stderr == "" {
			t.Errorf("%s: want exit %d and only an error, got %+v", args, code, got)
		}
	}
}
