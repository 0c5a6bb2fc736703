package otel

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var instrumentedLanguages = []string{"apacheHttpd", "dotnet", "go", "java", "nginx", "nodejs", "python"}

var instrumentationSpec = &rule.Rule{
	ID:      "otel/instrumentation",
	Summary: "An Instrumentation's sampler and volumes must be ones that the webhook admits.",
	Reason: "The webhook refuses an unknown sampler type, a ratio that is not a number from 0 to 1, a malformed jaeger_remote argument, " +
		"and a language that has both volumeClaimTemplate and volumeLimitSize.",
	Upstream: upstream,
	Link:     source + "internal/webhook/instrumentation_webhook.go",
	WayOut:   "Correct the sampler, or keep one of the two volume settings.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindInstrumentation},
	Run: func(pass *rule.Pass) {
		checkSampler(pass, pass.Get("spec", "sampler"))
		for _, language := range instrumentedLanguages {
			settings := pass.Get("spec", language)
			claim := settings.Get("volumeClaimTemplate")
			if limit := settings.Get("volumeLimitSize"); limit.IsSet() && claim.Get("spec").Len()+claim.Get("metadata").Len() > 0 {
				pass.Report(limit, refused("volumeLimitSize and volumeClaimTemplate cannot be set together"))
			}
		}
	},
}

func checkSampler(pass *rule.Pass, sampler manifest.Field) {
	types := []string{
		"always_on", "always_off", "traceidratio", "jaeger_remote", "xray",
		"parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio", "parentbased_jaeger_remote",
	}
	samplerType, argument := sampler.Get("type").Text(), sampler.Get("argument")
	switch {
	case samplerType != "" && !slices.Contains(types, samplerType):
		pass.Report(sampler.Get("type"), rule.Error("%q is not a sampler type"+webhookRefuses+"%s",
			samplerType, suggest.Hint(samplerType, types)))
	case argument.Text() == "":
	case strings.HasSuffix(samplerType, "traceidratio") && !isRatio(argument.Text()):
		pass.Report(argument, refused("%q is not a number from 0 to 1", argument.Text()))
	case strings.HasSuffix(samplerType, "jaeger_remote"):
		if cause := jaegerArgumentError(argument.Text()); cause != "" {
			pass.Report(argument, refused("%s", cause))
		}
	}
}

func isRatio(text string) bool {
	ratio, err := strconv.ParseFloat(text, 64)
	return err == nil && ratio >= 0 && ratio <= 1
}

func jaegerArgumentError(argument string) string {
	for setting := range strings.SplitSeq(argument, ",") {
		key, value, _ := strings.Cut(setting, "=")
		_, notInt := strconv.Atoi(value)
		switch {
		case strings.Count(setting, "=") != 1:
			return "the argument is not a comma-separated list of KEY=VALUE"
		case key == "endpoint" && value == "":
			return "the argument's endpoint is empty"
		case key == "pollingIntervalMs" && notInt != nil:
			return "the argument's pollingIntervalMs is not a whole number"
		case key == "initialSamplingRate" && !isRatio(value):
			return "the argument's initialSamplingRate is not a number from 0 to 1"
		}
	}
	return ""
}
