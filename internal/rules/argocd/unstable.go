package argocd

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
)

var unstableRender = &rule.Rule{
	ID:      "argocd/unstable-render",
	Summary: "In check and plan, a chart should render the same objects each time.",
	Reason: "Argo CD renders without a cluster, so lookup finds nothing and a chart draws its passwords and certificates anew. The app goes OutOfSync, and each sync replaces them. " +
		"A chart is rendered twice only if its templates can draw random values or read the clock. Hooks do not count, nor do fields that the Application's ignoreDifferences covers.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/helm.md#random-data",
	WayOut:   "Set the value, or name an existing Secret, in the chart's values; or list the field under ignoreDifferences with RespectIgnoreDifferences=true.",
	Phase:    rule.Judge,
	Run: func(pass *rule.Pass) {
		fields := pass.Host.Unstable[pass.Object.Ref()]
		if _, isHook := argosync.Phases(pass.Object); isHook {
			return
		}
		for _, field := range fields {
			switch {
			case isIgnored(pass, field):
			case field.Under("metadata", "name"):
				pass.Report(pass.Object.At(field), rule.Warning("the name differs with each render, so each sync creates the object anew"))
			case field.Under("spec", "template"):
				pass.Report(pass.Object.At(field), rule.Warning("the value differs with each render, so the app stays OutOfSync and each sync restarts the Pods"))
			default:
				pass.Report(pass.Object.At(field), rule.Warning("the value differs with each render, so the app stays OutOfSync and each sync replaces it"))
			}
		}
	},
}

// isIgnored takes any jq expression or manager to cover the field, since they are not evaluated.
func isIgnored(pass *rule.Pass, field manifest.Path) bool {
	if pass.Host.Role() != rule.Deployed {
		return false
	}
	pointer := ""
	for _, step := range field {
		if step.IsIndex {
			step.Key = strconv.Itoa(step.Index)
		}
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step.Key)
	}
	// The live Secret has its stringData as data.
	pointers, o := []string{pointer + "/", strings.Replace(pointer, "/stringData/", "/data/", 1) + "/"}, pass.Object
	return slices.ContainsFunc(pass.Host.Plan.Application.Get("spec", "ignoreDifferences").Items(), func(entry manifest.Field) bool {
		matches := func(key, value string, isOptional bool) bool {
			matched, _ := path.Match(entry.Get(key).Text(), value)
			return matched || (isOptional && entry.Get(key).Text() == "")
		}
		covers := entry.Get("jqPathExpressions").Len()+entry.Get("managedFieldsManagers").Len() > 0
		for _, above := range entry.Get("jsonPointers").Texts() {
			covers = covers || strings.HasPrefix(pointers[0], above+"/") || strings.HasPrefix(pointers[1], above+"/")
		}
		return covers && matches("group", o.Kind().Group, false) && matches("kind", o.Kind().Kind, false) &&
			matches("name", o.Name(), true) && matches("namespace", o.LiveNamespace(), true)
	})
}
