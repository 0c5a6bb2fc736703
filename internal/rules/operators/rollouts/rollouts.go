// Package rollouts holds the rules for Argo Rollouts.
package rollouts

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "rollouts", Examples: examples, Rules: []*rule.Rule{spec, analysis, traffic, links}}

const (
	upstream = "Argo Rollouts 1.9.1"
	source   = "https://github.com/argoproj/argo-rollouts/blob/v1.9.1/"
	apiGroup = "argoproj.io"

	canary  = "strategy.canary"
	routing = "spec.strategy.canary.trafficRouting"
	invalid = "the Rollout is Degraded and makes no new Pods"
	// inlineAnalyses must end, and analyses has the one that runs in the background too.
	inlineAnalyses = "spec.strategy.canary.steps[].analysis spec.strategy.blueGreen.prePromotionAnalysis " +
		"spec.strategy.blueGreen.postPromotionAnalysis"
	analyses = inlineAnalyses + " spec.strategy.canary.analysis"
)

var (
	rollouts  = checks.KindsOf(apiGroup, "Rollout")
	templates = checks.KindPair{
		Namespaced:    schema.GroupKind{Group: apiGroup, Kind: "AnalysisTemplate"},
		ClusterScoped: schema.GroupKind{Group: apiGroup, Kind: "ClusterAnalysisTemplate"},
	}
)

var spec = &rule.Rule{
	ID:      "rollouts/spec",
	Summary: "A Rollout or analysis template must pass the controller's validation.",
	Reason: "No webhook checks them. The controller marks a Rollout InvalidSpec for two strategies or none, a selector that misses the " +
		"template, two actions in one step, a pause in days, traffic routing without its two Services, or a setting that needs traffic " +
		"routing. An analysis fails on a metric with a count and no interval, or with two providers or none.",
	Upstream: upstream,
	Link:     source + "pkg/apis/rollouts/validation/validation.go",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    append(templates.Kinds(), rollouts...),
	Run: checks.Conditions{Outcome: checks.Fails(invalid), Rows: []checks.Condition{
		{Kind: "Rollout", AnyOf: "strategy.canary strategy.blueGreen", Order: "minReadySeconds < progressDeadlineSeconds"},
		{Kind: "Rollout", If: "!workloadRef", Needs: "selector", Check: checkSelector},
		{If: "workloadRef", Forbids: "template.spec.containers"},
		{At: "strategy", AtMostOne: "canary blueGreen", Check: checkServices},
		{At: canary + ".steps[]", AtMostOne: "setWeight pause experiment analysis"},
		{At: canary + ".steps[]", Check: checkStep, WayOut: "Write a pause with no end as pause: {}."},
		{At: canary + ".steps[].pause.duration", Valid: isPause},
		{At: canary, If: "!trafficRouting.maxTrafficWeight", Check: checkWeights},
		{At: canary, If: "maxSurge=0|0% maxUnavailable=0|0%", Says: "maxSurge and maxUnavailable are both 0"},
		{At: canary, If: "!trafficRouting", Forbids: "scaleDownDelaySeconds dynamicStableScale steps[].setCanaryScale steps[].setHeaderRoute"},
		{At: canary, If: "trafficRouting", AtMostOne: "scaleDownDelaySeconds dynamicStableScale"},
		{At: canary, If: "trafficRouting.nginx", Needs: "stableService canaryService"},
		{At: canary, If: "trafficRouting.traefik", Needs: "stableService canaryService"},
		{At: canary, If: "trafficRouting.alb !pingPong", Needs: "stableService canaryService"},
		{At: canary, If: "trafficRouting.istio !trafficRouting.istio.destinationRule !pingPong", Needs: "stableService canaryService"},
		{
			At: canary, If: "trafficRouting",
			Names: "steps[].setHeaderRoute.name steps[].setMirrorRoute.name", Among: "trafficRouting.managedRoutes[].name",
		},
		{Unique: "metrics[].name", Outcome: analysisFails},
		{At: "metrics[]", Check: checkMetric, Order: "failureLimit <= count", If: "count!=0", Outcome: analysisFails},
		{At: "metrics[].interval metrics[].initialDelay", Valid: checks.IsDuration, Outcome: analysisFails},
	}}.Run,
}

var analysisFails = checks.Fails("every analysis with this template fails")

func checkSelector(spec manifest.Field, found *checks.Violations) {
	at, pod := spec.Get("selector"), spec.Get("template", "metadata", "labels")
	selector, err := inventory.LabelSelectorAt(at)
	isOpen := len(pod.TextMap()) != pod.Len() || slices.ContainsFunc(checks.TextsBelow(at, pod), manifest.MayBePlaceholder)
	if err == nil && at.IsSet() && !isOpen && !selector.Matches(labels.Set(pod.TextMap())) {
		found.Add(at, "the selector does not match the template's labels")
	}
}

func checkServices(strategy manifest.Field, found *checks.Violations) {
	names := strategy.Select("canary.stableService", "canary.canaryService", "blueGreen.activeService", "blueGreen.previewService")
	for _, repeat := range checks.Duplicates(names) {
		found.Add(repeat, "one Service has both roles")
	}
}

func checkStep(step manifest.Field, found *checks.Violations) {
	if step.Map() != nil && !slices.ContainsFunc(step.Entries(), manifest.Field.IsSet) {
		found.Add(step, "the step has no action")
	}
}

func isPause(text string) string {
	if _, err := strconv.Atoi(text); err == nil {
		return ""
	}
	return checks.IsDuration(text)
}

func checkWeights(canary manifest.Field, found *checks.Violations) {
	for _, at := range canary.Select("steps[].setWeight") {
		if weight, _ := at.Int(); weight < 0 || weight > 100 {
			found.Add(at, "the weight is not from 0 to 100")
		}
	}
}

func checkMetric(metric manifest.Field, found *checks.Violations) {
	if count, _ := metric.Get("count").Int(); count > 1 && metric.Get("interval").IsBlankText() {
		found.Add(metric.Get("count"), "the metric has a count and no interval")
	}
	providers := slices.DeleteFunc(metric.Get("provider").Entries(), func(provider manifest.Field) bool { return !provider.IsSet() })
	if metric.Get("provider").Map() != nil && len(providers) != 1 {
		found.Add(metric.Get("provider"), "the metric has %d providers", len(providers))
	}
}

var analysis = &rule.Rule{
	ID:      "rollouts/analysis",
	Summary: "Warns of an analysis whose templates do not fit together, or do not fit the Rollout.",
	Reason: "The templates of one analysis are merged. The Rollout is invalid if two bring one metric's name, if an argument gets no " +
		"value, or if a step's metric has an interval and no count, and so never ends.",
	Upstream: upstream,
	Link:     source + "pkg/apis/rollouts/validation/validation_references.go",
	WayOut:   "Give each metric a name of its own and a count, and each argument a value.",
	Phase:    rule.Judge,
	Kinds:    rollouts,
	Reads:    templates.Kinds(),
	Run: func(pass *rule.Pass) {
		var found checks.Violations
		for _, at := range checks.Select(pass.Get(), analyses) {
			checkAnalysis(pass, at, &found)
		}
		for _, v := range found {
			checks.Report(pass, v.At, checks.Warns(invalid)(v.Message))
		}
	},
}

func checkAnalysis(pass *rule.Pass, at manifest.Field, found *checks.Violations) {
	used, isComplete := templatesOf(pass, at)
	isBackground := at.Path.Under("spec", "strategy", "canary", "analysis")
	owners := map[string]*manifest.Object{}
	given, wanted := checks.Texts(at.Select("args[].name")), []string{}
	for _, template := range used {
		for _, metric := range template.Get("spec", "metrics").Items() {
			name := metric.Get("name").Text()
			if other := owners[name]; other != nil && other != template {
				found.Add(at.Get("templates"), "%s and %s both have a metric %q", other.Ref(), template.Ref(), name)
			}
			owners[name] = template
			if count := metric.Get("count"); !isBackground && metric.Get("interval").Text() != "" && (!count.IsSet() || count.Value == int64(0)) {
				found.Add(at.Get("templates"), "the metric %q of %s has an interval and no count", name, template.Ref())
			}
		}
		for _, argument := range template.Get("spec", "args").Items() {
			wanted = append(wanted, argument.Get("name").Text())
			if len(argument.Select("value", "valueFrom")) > 0 {
				given = append(given, argument.Get("name").Text())
			}
		}
	}
	unresolved := slices.DeleteFunc(wanted, func(name string) bool { return name == "" || slices.Contains(given, name) })
	if len(unresolved) > 0 && isComplete && !slices.ContainsFunc(given, manifest.MayBePlaceholder) {
		found.Add(at.Get("args"), "the argument %q gets no value", unresolved[0])
	}
}

// templatesOf returns each template of an analysis once. isComplete is false if one is not in the input, or brings others.
func templatesOf(pass *rule.Pass, analysis manifest.Field) (used []*manifest.Object, isComplete bool) {
	isComplete = true
	for _, entry := range analysis.Get("templates").Items() {
		kind := ""
		if entry.Get("clusterScope").IsTrue() {
			kind = templates.ClusterScoped.Kind
		}
		template := templates.Find(pass, entry.Get("templateName").Text(), kind)
		isComplete = isComplete && template != nil && template.Get("spec", "templates").Len() == 0
		if template != nil && !slices.Contains(used, template) {
			used = append(used, template)
		}
	}
	return used, isComplete
}

var virtualService = schema.GroupKind{Group: "networking.istio.io", Kind: "VirtualService"}

var traffic = &rule.Rule{
	ID:      "rollouts/traffic",
	Summary: "Warns of a Service, Ingress or VirtualService that does not fit its Rollout.",
	Reason: "The Rollout is invalid if one of its Services selects a label that the Pod template lacks, if the stable Ingress has no rule " +
		"for the stable Service, or if the VirtualService has no route of the stated name.",
	Upstream: upstream,
	Link:     source + "pkg/apis/rollouts/validation/validation_references.go",
	WayOut:   "Make the two objects agree.",
	Phase:    rule.Judge,
	Kinds:    rollouts,
	Reads:    []schema.GroupKind{inventory.Service, inventory.Ingress, virtualService},
	Run: func(pass *rule.Pass) {
		for _, name := range checks.Select(pass.Get(), checks.RolloutServices) {
			checkService(pass, name)
		}
		canary := pass.Get("spec", "strategy", "canary")
		for _, name := range canary.Select("trafficRouting.nginx.stableIngress", "trafficRouting.nginx.stableIngresses[]") {
			checkAmong(pass, canary.Select("stableService"), inventory.Ingress, name, "spec.rules[].http.paths[].backend.service.name", "rule for")
		}
		for _, entry := range canary.Select("trafficRouting.istio.virtualService", "trafficRouting.istio.virtualServices[]") {
			checkAmong(pass, entry.Select("routes[]"), virtualService, entry.Get("name"), "spec.http[].name", "route")
		}
	},
}

func checkService(pass *rule.Pass, name manifest.Field) {
	service, pod := pass.Objects.LookUp(inventory.Service, pass.Object.LiveNamespace(), name.Text()), pass.Get("spec", "template")
	if service == nil || !pod.Get("spec", "containers").IsSet() {
		return
	}
	for _, wanted := range service.Get("spec", "selector").Entries() {
		have := pod.Get("metadata", "labels", wanted.Key())
		if wanted.Text() != have.Text() && wanted.Key() != "rollouts-pod-template-hash" {
			cause := fmt.Sprintf("%s selects %s: %s, which the Pod template lacks", service.Ref(), wanted.Key(), wanted.Text())
			checks.Report(pass, name, checks.Warns(invalid)(cause), wanted.Text(), have.Text())
			return
		}
	}
}

// checkAmong warns of each wanted text that another object of the input does not have at a path.
func checkAmong(pass *rule.Pass, wanted []manifest.Field, kind schema.GroupKind, name manifest.Field, path, noun string) {
	other := pass.Objects.LookUp(kind, pass.Object.LiveNamespace(), name.Text())
	if other == nil {
		return
	}
	have := checks.Texts(other.Get().Select(path))
	for _, at := range wanted {
		if at.Text() != "" && !slices.Contains(have, at.Text()) {
			checks.Report(pass, at, checks.Warns(invalid)(fmt.Sprintf("%s has no %s %q", other.Ref(), noun, at.Text())), have...)
		}
	}
}

var links = checks.LinkRule(rule.Rule{
	ID:       "rollouts/references",
	Summary:  "Warns of a Service, template, Ingress, VirtualService or Deployment that a Rollout will not find.",
	Reason:   "The controller marks the Rollout InvalidSpec. A ClusterAnalysisTemplate is found only with clusterScope: true.",
	Upstream: upstream,
	Link:     source + "pkg/apis/rollouts/validation/validation_references.go",
	Kinds:    rollouts,
},
	checks.Link{At: checks.RolloutServices, To: inventory.Service, Then: invalid},
	checks.Link{
		At: checks.Each(analyses, "templates[]"), If: "!clusterScope", Name: "templateName",
		To: templates.Namespaced, Or: templates.ClusterScoped, Then: invalid,
	},
	checks.Link{
		At: checks.Each(analyses, "templates[]"), If: "clusterScope", Name: "templateName",
		To: templates.ClusterScoped, Or: templates.Namespaced, Then: invalid,
	},
	checks.Link{At: routing + ".nginx.stableIngress " + routing + ".alb.ingress", To: inventory.Ingress, Then: invalid},
	checks.Link{At: "spec.workloadRef", To: inventory.Deployment, Then: invalid},
	checks.Link{
		At: routing + ".istio.virtualService", Split: splitAtDot,
		To: virtualService, Then: invalid,
	},
)

func splitAtDot(text string) (namespace, name string) {
	name, namespace, _ = strings.Cut(text, ".")
	return namespace, name
}
