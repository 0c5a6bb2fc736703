package plugin

import (
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
)

var environment = map[string]string{
	"ARGOCD_APP_NAME": "team_shop", "ARGOCD_APP_NAMESPACE": "prod", "ARGOCD_APP_REVISION": "abc", "ARGOCD_APP_SOURCE_PATH": "./apps/shop/",
	"KUBE_VERSION": "1.34.3", "KUBE_API_VERSIONS": "v1,apps/v1/Deployment", "HOME": "/home/argocd",
}

func read(parameters string) (Request, error) {
	return ReadRequest(func(name string) string {
		if name == "ARGOCD_APP_PARAMETERS" {
			return parameters
		}
		return environment[name]
	}, "/tmp/copy/apps/shop")
}

var accepted = []struct {
	name, parameters string
	change           func(*Request)
}{
	{"no variable", ``, func(*Request) {}},
	{"no parameters", `null`, func(*Request) {}},
	{"empty values select nothing", `[{"name":"valueFiles","array":[""]},{"name":"recurse","string":""},{"name":"parameters","map":{}},{"name":"images"}]`, func(*Request) {}},
	{"Helm", `[{"name":"releaseName","string":"web"},{"name":"skipCrds","string":"true"},{"name":"values","string":"a: $ARGOCD_APP_NAME"}]`, func(r *Request) {
		r.Render.Kind, r.Render.Helm = render.Chart, helm.Options{ReleaseName: "web", SkipCRDs: true, Values: "a: $ARGOCD_APP_NAME"}
	}},
	{"a slash is the top of the repository", `[{"name":"valueFiles","array":["/common/a.yaml","/../b.yaml","$ARGOCD_APP_NAMESPACE.yaml"]}]`, func(r *Request) {
		r.Render.Kind, r.Render.Helm.ValueFiles = render.Chart, []string{"../../common/a.yaml", "../../../b.yaml", "prod.yaml"}
	}},
	{"commas and dollars", `[{"name":"parameters","map":{"b":"x,y\\,z","a":"{x,y}"}},{"name":"stringParameters","map":{"c":"${ARGOCD_APP_REVISION} $1 $$ $HOME"}}]`, func(r *Request) {
		r.Render.Kind, r.Render.Helm.Set, r.Render.Helm.SetString = render.Chart, []string{"a={x,y}", `b=x\,y\,z`}, []string{"c=abc $1 $ $HOME"}
	}},
	{"a string as a list of one", `[{"name":"images","string":"shop:$ARGOCD_APP_REVISION"}]`, func(r *Request) {
		r.Render.Kind, r.Render.Kustomize.Images = render.Kustomization, []string{"shop:abc"}
	}},
	{"a file parameter", `[{"name":"fileParameters","map":{"a":"/common/a.txt"}},{"name":"helmNamespace","string":"other"},{"name":"apiVersions","array":["a/v1"]}]`, func(r *Request) {
		r.Render.Kind, r.Render.Helm.SetFile, r.Render.Helm.Namespace, r.Render.APIVersions = render.Chart, []string{"a=../../common/a.txt"}, "other", []string{"a/v1"}
	}},
	{"variables in labels, and not in annotations", `[{"name":"commonLabels","map":{"a":"$ARGOCD_APP_REVISION"}},{"name":"commonAnnotations","map":{"a":"$ARGOCD_APP_REVISION"}},{"name":"replicas","map":{"web":"2"}}]`, func(r *Request) {
		r.Render.Kind, r.Render.Kustomize = render.Kustomization, kustomize.Options{
			CommonLabels: map[string]string{"a": "abc"}, CommonAnnotations: map[string]string{"a": "$ARGOCD_APP_REVISION"}, Replicas: []string{"web=2"},
		}
	}},
	{"variables in annotations on request", `[{"name":"commonAnnotations","map":{"a":"$ARGOCD_APP_REVISION"}},{"name":"commonAnnotationsEnvsubst","string":"true"}]`, func(r *Request) {
		r.Render.Kind, r.Render.Kustomize.CommonAnnotations, r.expandAnnotations = render.Kustomization, map[string]string{"a": "abc"}, true
	}},
	{"Jsonnet", `[{"name":"jsonnetExtVars","map":{"a":"$ARGOCD_APP_REVISION"}},{"name":"jsonnetTlasCode","map":{"b":"1"}},{"name":"jsonnetLibs","array":["vendor"]}]`, func(r *Request) {
		r.Render.Jsonnet = jsonnet.Options{
			ExtVars: []jsonnet.Variable{{Name: "a", Value: "abc"}}, TLAs: []jsonnet.Variable{{Name: "b", Value: "1", Code: true}}, Libs: []string{"../../vendor"},
		}
	}},
	{"a build option selects no type", `[{"name":"enableHelm","string":"True"}]`, func(r *Request) { r.Render.Kustomize.EnableHelm = true }},
	{"settings", `[{"name":"disable","string":"otel/*, tor/*"},{"name":"onError","string":"warn"},{"name":"kubeVersion","string":"1.33"},{"name":"allowEmpty","string":"true"}]`, func(r *Request) {
		r.Settings.Disable, r.Settings.OnError, r.Settings.KubeVersion, r.AllowEmpty = []string{"otel/*", "tor/*"}, config.Warn, "1.33", true
	}},
}

func TestReadRequest(t *testing.T) {
	for _, test := range accepted {
		t.Run(test.name, func(t *testing.T) {
			want := Request{
				Render:   render.Options{Root: "/tmp/copy", APIVersions: []string{"v1", "apps/v1/Deployment"}, Helm: helm.Options{ReleaseName: "shop"}},
				Settings: config.Config{Namespace: "prod", KubeVersion: "1.34.3"},
			}
			want.Render.SourceFiles, want.Render.Variables = render.SourceFilesAbove, argosource.Variables{}
			for _, name := range argosource.VariableNames() {
				want.Render.Variables[name] = environment[name]
			}
			test.change(&want)
			if got, err := read(test.parameters); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

var refused = map[string]string{
	`[{"name":"valuefile","array":["a"]}]`:                                   `unknown parameter "valuefile"; did you mean "valueFiles"?`,
	`[{"name":"valuesObject","map":{"a":"hunter2"}}]`:                        `as text in "values"`,
	`[{"name":"maxSize","string":"9Gi"}]`:                                    "sidecar's own config",
	`[{"name":"\u001b[2J"}]`:                                                 `unknown parameter "\x1b[2J"`,
	`[{"name":"skipCrds","string":"yes"}]`:                                   `parameter skipCrds: "yes" is neither`,
	`[{"name":"parameters","array":["a=hunter2"]}]`:                          `goes under "map", not "array"`,
	`[{"name":"values","string":"hunter2","map":{"a":"b"}}]`:                 `both "string" and "map"`,
	`[{"name":"include","string":"a"},{"name":"include","string":"b"}]`:      "given twice",
	`[{"name":"onError","string":"warm"}]`:                                   `did you mean "warn"?`,
	`[{"name":"recurse","string":"true"},{"name":"values","string":"a: b"}]`: "for a chart and for a directory",
	`[{"name":"valueFiles","array":["$values/prod.yaml"]}]`:                  "another source",
	`[{"name":"values","string":"hunter2"`:                                   "not a JSON list",
	`[{"name":"values","strings":"hunter2"}]`:                                "not a JSON list",
	`[] []`: "not a JSON list",
}

func TestBadParametersAreNamed(t *testing.T) {
	for parameters, want := range refused {
		if _, err := read(parameters); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", parameters, err, want)
		}
	}
}

func TestRepositoryRoot(t *testing.T) {
	for _, test := range []struct{ dir, sourcePath, want string }{
		{"/tmp/copy", "", "/tmp/copy"},
		{"/tmp/copy", ".", "/tmp/copy"},
		{"/tmp/copy/a/b", "a/b", "/tmp/copy"},
		{"/tmp/copy/b", "tmp/a/b", "/tmp/copy"},
		{"/tmp/copy", "a/b", "/tmp/copy"},
		{"/tmp/copy/a", "../../a", "/tmp/copy"},
	} {
		request, err := ReadRequest(func(name string) string { return map[string]string{"ARGOCD_APP_SOURCE_PATH": test.sourcePath}[name] }, test.dir)
		if err != nil || string(request.Render.Root) != test.want {
			t.Errorf("%+v: got %q, %v", test, request.Render.Root, err)
		}
	}
}

func FuzzParameters(f *testing.F) {
	for _, test := range accepted {
		f.Add(test.parameters)
	}
	for parameters := range refused {
		f.Add(parameters)
	}
	f.Fuzz(func(t *testing.T, parameters string) {
		request, err := read(parameters)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("the error has a control character: %q", err)
			}
			return
		}
		if request.Render.Root != "/tmp/copy" || request.Settings.MaxSize != 0 || request.Settings.Validate() != nil {
			t.Fatalf("parameters changed what is the admin's, or gave bad settings: %+v", request)
		}
		if files := request.Render.Helm.ValueFiles; slices.ContainsFunc(files, path.IsAbs) {
			t.Fatalf("an absolute value file among %q", files)
		}
		// What Argo CD would send for the same parameters means the same.
		var values []value
		if json.Unmarshal([]byte(parameters), &values) != nil && strings.TrimSpace(parameters) != "" {
			t.Fatal("text that is not JSON was accepted")
		}
		encoded, _ := json.Marshal(values)
		if again, err := read(string(encoded)); err != nil || !reflect.DeepEqual(again, request) {
			t.Fatalf("%s gives %+v, %v; want %+v", encoded, again, err, request)
		}
	})
}
