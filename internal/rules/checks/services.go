package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// CheckGeneratedServiceName reports an object for which the operator would build a Service with an invalid name, NAME plus the suffix.
func CheckGeneratedServiceName(pass *rule.Pass, suffix string) (refused bool) {
	at := pass.Get("metadata", "name")
	name := at.Text()
	const leadingDigit = "a Service's name cannot start with a digit before Kubernetes 1.36"
	var cause string
	switch longest := validation.DNS1035LabelMaxLength - len(suffix); {
	case name == "":
	case len(name) > longest:
		cause = fmt.Sprintf("this name has %d characters, and may have %d", len(name), longest)
	case strings.Contains(name, "."):
		cause = "a Service's name cannot hold a dot"
	case '0' <= name[0] && name[0] <= '9':
		if cluster, err := version.ParseGeneric(pass.Cluster.KubeVersion); err != nil {
			pass.Report(at, rule.Warning("the operator's Service %s%s may be refused: "+leadingDigit, name, suffix))
		} else if cluster.LessThan(version.MajorMinor(1, 36)) {
			cause = leadingDigit
		}
	}
	if cause != "" {
		pass.Report(at, rule.Error("the operator's Service %s%s is refused: %s", name, suffix, cause))
	}
	return cause != ""
}

// IsAlphanumeric reports whether r is an ASCII letter or digit.
func IsAlphanumeric(r rune) bool {
	return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
}

// DescribePorts lists a Service's ports for a message.
func DescribePorts(service *manifest.Object) string {
	var ports []string
	for _, port := range service.Get("spec", "ports").Items() {
		number, _ := port.Get("port").Int()
		name := "unnamed"
		if port.Get("name").Text() != "" {
			name = strconv.Quote(port.Get("name").Text())
		}
		ports = append(ports, fmt.Sprintf("%d (%s)", number, name))
	}
	if len(ports) == 0 {
		return "no ports"
	}
	return rule.InWords(ports)
}

// IsInvalidPortNumber reports whether a port is missing or out of range.
func IsInvalidPortNumber(f manifest.Field) bool {
	number, isInt := f.Int()
	return !f.IsSet() || (isInt && (number < 1 || number > 65535))
}

// CheckPort warns of a reference to a port that the Service of the input lacks.
func CheckPort(pass *rule.Pass, reference inventory.Reference) {
	wanted := reference.Port
	if number, _ := wanted.Int(); number == 0 && wanted.Text() == "" {
		return
	}
	service := pass.Objects.Find(reference.Target)
	if service == nil || pass.Schedule(service).IsPartial || service.Get("spec", "type").Text() == "ExternalName" {
		return
	}
	ports := service.Get("spec", "ports")
	has := func(key string) bool {
		return slices.ContainsFunc(ports.Items(), func(port manifest.Field) bool { return port.Map()[key] == wanted.Value })
	}
	if isName := wanted.Text() != ""; (isName && has("name")) || (!isName && has("port")) {
		return
	}
	hint := ""
	if has("targetPort") {
		hint = "; that is its targetPort"
	}
	finding := rule.Warning("%s has no port %#v%s; it has %s", service.Ref(), wanted.Value, hint, DescribePorts(service))
	Report(pass, wanted, finding, TextsBelow(ports)...)
}

// RolloutServices are the paths at which a Rollout names its Services.
const RolloutServices = "spec.strategy.canary.stableService spec.strategy.canary.canaryService " +
	"spec.strategy.blueGreen.activeService spec.strategy.blueGreen.previewService"
