package otel

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var nullComponents = &rule.Rule{
	ID:      "otel/null-components",
	Summary: "Writes {} for a collector component in use, or a protocol of one, that has no value, for a client-side apply.",
	Reason: "To the collector, batch: and batch: {} are the same. Client-side apply and merge patches read the null as a request to " +
		"delete the key, so the component disappears while a pipeline still names it. A server-side apply stores the null, and needs no edit. " +
		"A component that nothing names stays null, and so do deeper nulls, which can mean something.",
	Upstream: upstream,
	WayOut:   "Write {} in the source.",
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindCollector},
	Run: func(pass *rule.Pass) {
		for _, section := range collectorSections {
			for _, component := range usedComponents(pass.Get("spec", "config"), section) {
				fillNull(pass, component)
				if section == "receivers" {
					for _, protocol := range component.Get("protocols").Entries() {
						fillNull(pass, protocol)
					}
				}
			}
		}
	},
}

func fillNull(pass *rule.Pass, f manifest.Field) {
	if f.IsSet() {
		return
	}
	cause := "a client-side apply deletes " + f.Key() + ", since its value is null"
	pass.Set(f, map[string]any{}, rule.Edit{
		Finding: rule.Warning("wrote {}: %s", cause),
		Needs:   rule.NeedsClientSide,
		Flaw:    rule.Flaw{Cause: cause, Strategy: deploy.ClientSide},
	})
}

var webhookValues = &rule.Rule{
	ID:      "otel/webhook-values",
	Summary: "Writes endpoints and quantities as the operator's webhook stores them.",
	Reason: "The webhook turns the endpoint :4317 of a component in use into 0.0.0.0:4317, and writes quantities in their canonical form, " +
		"such as 500m for 0.5. The stored object then differs from the manifest. Values that the manifest leaves out are not added, as they " +
		"vary with the operator's version.",
	Upstream: upstream,
	Link:     source + "internal/webhook/collector_webhook.go",
	WayOut:   "Write the value in that form in the source.",
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindCollector, kindInstrumentation, kindTargetAllocator, {Group: apiGroup, Kind: "OpAMPBridge"}},
	Run: func(pass *rule.Pass) {
		for _, endpoint := range listenerEndpoints(pass.Get("spec", "config")) {
			if text := endpoint.Text(); strings.HasPrefix(text, ":") {
				stored := "0.0.0.0" + text[strings.LastIndex(text, ":"):]
				writeAsStored(pass, endpoint, stored)
			}
		}
		for _, quantity := range quantitiesIn(pass.Get("spec")) {
			if stored, parses := canonicalQuantityAt(quantity); parses && quantity.Value != stored {
				writeAsStored(pass, quantity, stored)
			}
		}
	},
}

func writeAsStored(pass *rule.Pass, f manifest.Field, stored string) {
	cause := fmt.Sprintf("the webhook stores %v as %q", f.Value, stored)
	pass.Set(f, stored, rule.Edit{Finding: rule.Info("wrote the stored form: %s", cause), Flaw: rule.Flaw{Cause: cause, Effect: rule.Drifts}})
}

func quantitiesIn(spec manifest.Field) []manifest.Field {
	var quantities []manifest.Field
	for _, at := range spec.MapsBelow("config", "scrapeConfigs", "scrapeClasses", "global") {
		switch at.Key() {
		case "resources", "resourceRequirements":
			quantities = append(append(quantities, at.Get("limits").Entries()...), at.Get("requests").Entries()...)
		case "emptyDir":
			quantities = append(quantities, at.Get("sizeLimit"))
		case "resourceFieldRef":
			quantities = append(quantities, at.Get("divisor"))
		case "target":
			quantities = append(quantities, at.Get("value"), at.Get("averageValue"))
		case "scaleUp", "scaleDown":
			quantities = append(quantities, at.Get("tolerance"))
		}
	}
	for _, language := range instrumentedLanguages {
		quantities = append(quantities, spec.Get(language, "volumeLimitSize"))
	}
	return quantities
}

func canonicalQuantityAt(f manifest.Field) (canonical string, parses bool) {
	switch f.Value.(type) {
	case string, int64, float64:
	default:
		return "", false
	}
	// The library takes time in proportion to an exponent, and reads a bare sign or suffix as zero.
	const longest, longestExponent = 32, len("e-10")
	text := fmt.Sprint(f.Value)
	exponent := strings.IndexAny(text, "eE")
	isTooLong := len(text) > longest || (exponent >= 0 && len(text)-exponent > longestExponent)
	if isTooLong || !strings.ContainsAny(text, "0123456789") {
		return "", false
	}
	if number, isFloat := f.Value.(float64); isFloat {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity.String(), err == nil
}
