package certmanager

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const longestCommonName = 64

var (
	subjectKeys      = []string{"C", "O", "OU", "CN", "SERIALNUMBER", "L", "ST", "STREET", "DC", "UID"}
	objectIdentifier = regexp.MustCompile(`^[+-]?\d+(\.[+-]?\d+)*$`)
)

func checkLiteralSubject(webhook checks.Webhook, spec manifest.Field, hasOtherNames bool) {
	at := spec.Get("literalSubject")
	if slices.ContainsFunc(spec.Get("subject").Entries(), func(part manifest.Field) bool { return part.Len() > 0 || part.Text() != "" }) {
		webhook.Refuses(spec.Get("subject"), "subject is set beside literalSubject")
	}
	// Escapes and encoded values would take the whole grammar of RFC 4514.
	if strings.ContainsAny(at.Text(), `\"#`) {
		return
	}
	commonNames := 0
	for attribute := range strings.FieldsFuncSeq(at.Text(), func(r rune) bool { return r == ',' || r == '+' || r == ';' }) {
		key, value, _ := strings.Cut(attribute, "=")
		switch key, value = strings.TrimSpace(key), strings.TrimSpace(value); {
		case key == "CN" || key == "2.5.4.3":
			commonNames++
			if len(value) > longestCommonName && strings.Count(at.Text(), key+"=") == 1 {
				webhook.NowRefuses(at, "the CN has %d bytes, more than %d", len(value), longestCommonName)
			}
		case key != "" && !slices.Contains(subjectKeys, key) && !objectIdentifier.MatchString(key):
			webhook.NowRefuses(at, "%q is neither an OID nor one of %s", key, strings.Join(subjectKeys, ", "))
			return
		}
	}
	if commonNames == 0 && !hasOtherNames {
		webhook.NowRefuses(at, "the Certificate has no CN, dnsNames or other name")
	}
}

// checkExtensions need not know the feature gates, since with one turned off its field is refused outright.
func checkExtensions(webhook checks.Webhook, spec manifest.Field) {
	for _, name := range spec.Select("otherNames[]") {
		webhook.Requires(name, "oid", "utf8Value")
		if oid := name.Get("oid"); oid.Text() != "" && !objectIdentifier.MatchString(oid.Text()) {
			webhook.NowRefuses(oid, "%q is not an OID", oid.Text())
		}
	}
	switch constraints, isCA := spec.Get("nameConstraints"), spec.Get("isCA"); {
	case constraints.Map() == nil:
	case !isCA.IsSet() || isCA.Value == false:
		webhook.Refuses(constraints, "nameConstraints is set without isCA")
	case len(constraints.Select("permitted", "excluded")) == 0:
		webhook.Refuses(constraints, "nameConstraints has neither permitted nor excluded")
	}
}
