package yaml

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var lostEntry = &rule.Rule{
	ID:      "yaml/lost-entry",
	Summary: "In check and plan, warns of a key that a kustomization, a value file or Chart.yaml states twice.",
	Reason: "kustomize and Helm keep only the last entry of a key, and do not merge the two. So a second resources, patches or env " +
		"silently takes away all that the first one had. An entry that the later one repeats in full is left alone. kustomize also " +
		"reads only the first document of a kustomization's file, and Argo CD ignores an Application's source beside its sources.",
	Upstream: "kustomize 5.8, and Helm 3.19 and 4.2",
	Link:     "https://github.com/kubernetes-sigs/yaml/blob/v1.6.0/yaml.go",
	WayOut:   "Join the two.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Values, deploy.Definitions},
	Run: func(pass *rule.Pass) {
		if spec := pass.Get("spec"); spec.Get("source").Len() > 0 && spec.Get("sources").Len() > 0 {
			pass.Report(spec.Get("source"), rule.Warning("sources is set too, so Argo CD ignores this").WayOut("Move it into sources."))
		}
		for _, slip := range pass.App.Slips {
			switch at := (manifest.Field{Path: slip.Path}); slip.Kind {
			case deploy.ReplacedKey:
				pass.Report(at, rule.Warning("the key is stated again further down, so this entry is dropped"))
			case deploy.LaterDocument:
				pass.Report(at, rule.Warning("kustomize reads only the file's first document, so this one is dropped"))
			}
		}
	},
}
