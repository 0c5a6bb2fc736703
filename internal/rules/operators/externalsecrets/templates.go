package externalsecrets

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var templates = &rule.Rule{
	ID:      "external-secrets/template",
	Summary: "Warns of a target template that does not parse, calls an unknown function, or reads a key that no data entry fetches.",
	Reason: "The webhook does not look at templates, and the controller then fails on every try. A key with a dash cannot follow a dot. " +
		"Keys are not checked beside dataFrom, which may bring any, and the rule takes the delimiters to be the usual ones.",
	Upstream: upstream,
	Link:     source + "runtime/template/v2/template.go",
	WayOut:   `Correct the template. Read a key with a dash or dot as {{ index . "a-key" }}.`,
	Phase:    rule.Judge,
	Kinds:    specKinds,
	Run:      withSpec(checkTemplates),
}

func checkTemplates(pass *rule.Pass, spec manifest.Field) {
	template := spec.Get("target", "template")
	if template.Get("engineVersion").Text() == "v1" {
		return
	}
	var keys []string
	for _, key := range spec.Select("data[].secretKey") {
		keys = append(keys, key.Text())
	}
	knowsKeys := len(keys) > 0 && spec.Get("dataFrom").IsBlankList() && !slices.ContainsFunc(keys, manifest.MayBePlaceholder)
	texts := template.Select("templateFrom[].literal")
	for _, values := range template.Select("data", "metadata.labels", "metadata.annotations") {
		texts = append(texts, values.Entries()...)
	}
	for _, at := range texts {
		if !strings.Contains(at.Text(), "{{") {
			continue
		}
		parsed, err := checks.ParseTemplate(at.Text())
		// The parser's message is left out, since it can quote what becomes a Secret's value.
		if err != nil && !checks.MayBeSubstituted(at.Text()) {
			pass.Report(at, rule.Warning("the template does not parse, so "+neverWritten))
		}
		if name, hint := unknownFunction(parsed.Functions); name != "" && !checks.MayBeSubstituted(at.Text()) {
			pass.Report(at, rule.Warning("the template calls %s that "+upstream+" lacks, so "+neverWritten+"%s", name, hint))
		}
		if i := slices.IndexFunc(parsed.Fields, func(field string) bool { return !slices.Contains(keys, field) }); knowsKeys && i >= 0 {
			pass.Report(at, rule.Warning("the template reads .%s, which is no secretKey, so "+neverWritten+"%s", parsed.Fields[i], suggest.Hint(parsed.Fields[i], keys)))
		}
	}
}
