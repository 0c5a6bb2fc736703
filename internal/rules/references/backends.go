package references

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var backendPort = &rule.Rule{
	ID:      "references/backend-port",
	Summary: "Warns of an Ingress, route or APIService that asks for a port that the Service of the input lacks.",
	Reason: "A backend's port is the Service's own port, by number or name, and not the container's. With any other, requests fail with 5xx or 404. " +
		"ingress-nginx also takes a targetPort, which other controllers do not.",
	Upstream: rule.KubernetesUpstream + ", and " + gatewayUpstream,
	Link:     gatewaySource + "apis/v1/object_reference_types.go",
	WayOut:   "Use one of the Service's ports.",
	Phase:    rule.Judge,
	Kinds:    append([]schema.GroupKind{inventory.Ingress, inventory.APIService}, inventory.RouteKinds...),
	Reads:    []schema.GroupKind{inventory.Service},
	Run:      whenWhole(checkBackendPorts),
}

func checkBackendPorts(pass *rule.Pass) {
	type backend struct {
		inventory.Key
		port string
	}
	seen := map[backend]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		wanted, field := reference.Port, "port"
		if wanted.Text() != "" {
			field = "name"
		} else if number, _ := wanted.Int(); number == 0 {
			continue
		}
		one := backend{reference.Key, fmt.Sprintf("%#v", wanted.Value)}
		if reference.Kind != inventory.Service || seen[one] {
			continue
		}
		seen[one] = true
		service := pass.Objects.Find(reference.Target)
		if service == nil || argosync.IsPartial(service) || service.Get("spec", "type").Text() == "ExternalName" {
			continue
		}
		ports := service.Get("spec", "ports")
		has := func(key string) bool {
			return slices.ContainsFunc(ports.Items(), func(port manifest.Field) bool { return port.Map()[key] == wanted.Value })
		}
		if has(field) {
			continue
		}
		hint := ""
		if has("targetPort") {
			hint = "; that is its targetPort"
		}
		checks.Report(pass, wanted, rule.Warning("%s has no port %s%s; it has %s", service.Ref(), one.port, hint, checks.DescribePorts(service)), checks.TextsBelow(ports)...)
	}
}
