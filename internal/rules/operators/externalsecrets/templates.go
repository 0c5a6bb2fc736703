package externalsecrets

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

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
	keys := checks.Texts(spec.Select("data[].secretKey"))
	hasAllKeys := len(keys) > 0 && spec.Get("dataFrom").IsBlankList() && !slices.ContainsFunc(keys, manifest.MayBePlaceholder)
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
		if err != nil && !checks.TemplateHasPlaceholder(at.Text()) {
			pass.Report(at, rule.Warning("the template does not parse, so "+neverWritten))
		}
		if name, hint := unknownFunction(at.Text(), parsed.Functions, keys); name != "" && !checks.TemplateHasPlaceholder(at.Text()) {
			pass.Report(at, rule.Warning("the template calls %s that "+upstream+" lacks, so "+neverWritten+"%s", name, hint))
		}
		if i := slices.IndexFunc(parsed.Fields, func(field string) bool { return !slices.Contains(keys, field) }); hasAllKeys && i >= 0 {
			pass.Report(at, rule.Warning("the template reads .%s, which is no secretKey, so "+neverWritten+"%s",
				parsed.Fields[i], suggest.Hint(parsed.Fields[i], keys)))
		}
	}
}

// templateFunctions are those that any release gives a template: sprig's, without the environment, and its own.
var templateFunctions = sync.OnceValue(func() []string {
	fromSprig := sprig.TxtFuncMap()
	delete(fromSprig, "env")
	delete(fromSprig, "expandenv")
	return append(slices.Collect(maps.Keys(fromSprig)), strings.Fields(`
		certSANs filterCertChain filterPEM fromYaml fullPemToPkcs12 fullPemToPkcs12Pass hexdec
		jwkPrivateKeyPem jwkPublicKeyPem pemToPkcs12 pemToPkcs12Pass pemTruststoreToPKCS12 pemTruststoreToPKCS12Pass
		pkcs12cert pkcs12certPass pkcs12key pkcs12keyPass rsaDecrypt toYaml`)...)
})

// borrowedFunctions do not exist here, but people know them from Helm, sprig or template engine v1.
var borrowedFunctions = strings.Fields("include tpl required lookup toToml env expandenv base64decode base64encode fromJSON toJSON")

// unknownFunction describes the first of the called functions that does not exist, or returns "".
// It names only one of the borrowedFunctions, or what looks like a key.
// Any other name may be part of a secret value that happens to contain braces.
func unknownFunction(text string, called, keys []string) (name, hint string) {
	for _, function := range called {
		if slices.Contains(templateFunctions(), function) {
			continue
		}
		if slices.Contains(borrowedFunctions, function) {
			name = "a function, " + function + ","
		}
		hint = suggest.Hint(function, templateFunctions())
		standsAlone := strings.Contains(text, "{{ "+function+" }}") || strings.Contains(text, "{{ "+function+" |")
		if name == "" && (slices.Contains(keys, function) || (hint == "" && standsAlone && isPlainKey(function))) {
			hint = "; a key needs a dot, as in {{ ." + function + " }}"
		}
		return cmp.Or(name, "a function"), hint
	}
	return "", ""
}

// isPlainKey is true of a word such as apikey, db_password or clientId.
var isPlainKey = regexp.MustCompile(`^(?:[a-z]+(?:_[a-z]+|[A-Z][a-z]+)*|[A-Z]+(?:_[A-Z]+)*)$`).MatchString
