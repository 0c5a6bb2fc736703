package certmanager

import (
	"net"
	"net/mail"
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
	isFilled := func(part manifest.Field) bool { return part.Len() > 0 || part.Text() != "" }
	if slices.ContainsFunc(spec.Get("subject").Entries(), isFilled) {
		webhook.Refuses(spec.Get("subject"), "subject is set beside literalSubject")
	}
	// A subject with escapes or encoded values is not checked, since that needs a full parser of RFC 4514.
	if strings.ContainsAny(at.Text(), `\"#`) {
		return
	}
	commonNames := 0
	for attribute := range strings.FieldsFuncSeq(at.Text(), func(r rune) bool { return r == ',' || r == '+' || r == ';' }) {
		key, value, _ := strings.Cut(attribute, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "CN" || key == "2.5.4.3":
			commonNames++
			if len(value) > longestCommonName && strings.Count(at.Text(), key+"=") == 1 {
				webhook.MayRefuse(at, "the CN has %d bytes, more than %d", len(value), longestCommonName)
			}
		case key != "" && !slices.Contains(subjectKeys, key) && !objectIdentifier.MatchString(key):
			webhook.MayRefuse(at, "%q is neither an OID nor one of %s", key, strings.Join(subjectKeys, ", "))
			return
		}
	}
	if commonNames == 0 && !hasOtherNames {
		webhook.MayRefuse(at, "the Certificate has no CN, dnsNames or other name")
	}
}

// checkExtensions ignores cert-manager's feature gates. With a gate off, the webhook refuses its field anyway.
func checkExtensions(webhook checks.Webhook, spec manifest.Field) {
	for _, name := range spec.Select("otherNames[]") {
		webhook.Requires(name, "oid", "utf8Value")
		if oid := name.Get("oid"); oid.Text() != "" && !objectIdentifier.MatchString(oid.Text()) {
			webhook.MayRefuse(oid, "%q is not an OID", oid.Text())
		}
	}
	constraints, isCA := spec.Get("nameConstraints"), spec.Get("isCA")
	switch {
	case constraints.Map() == nil:
	case !isCA.IsSet() || isCA.Value == false:
		webhook.Refuses(constraints, "nameConstraints is set without isCA")
	case len(constraints.Select("permitted", "excluded")) == 0:
		webhook.Refuses(constraints, "nameConstraints has neither permitted nor excluded")
	}
}

func checkNames(webhook checks.Webhook, spec manifest.Field) {
	commonName := spec.Get("commonName")
	isLiteral := !spec.Get("literalSubject").IsBlankText()
	nameLists := []string{"dnsNames", "uris", "emailAddresses", "ipAddresses", "otherNames"}
	hasOtherNames := slices.ContainsFunc(nameLists, func(key string) bool { return !spec.Get(key).IsBlankList() })
	switch {
	case isLiteral && !commonName.IsBlankText():
		webhook.Refuses(commonName, "commonName is set beside literalSubject")
	case spec.Get("literalSubject").Text() != "":
		checkLiteralSubject(webhook, spec, hasOtherNames)
	case len(commonName.Text()) > longestCommonName:
		webhook.Refuses(commonName, "the commonName has %d bytes, more than %d", len(commonName.Text()), longestCommonName)
	case commonName.IsBlankText() && !isLiteral && !hasOtherNames:
		webhook.Refuses(spec.Get("dnsNames"), "the Certificate has no commonName, dnsNames or other name")
	}
	for _, address := range spec.Select("ipAddresses[]") {
		if text, isText := address.Value.(string); isText && net.ParseIP(text) == nil {
			webhook.Refuses(address, "%q is not an IP address", text)
		}
	}
	for _, address := range spec.Select("emailAddresses[]") {
		if parsed, err := mail.ParseAddress(address.Text()); address.Text() != "" && (err != nil || parsed.Address != address.Text()) {
			webhook.Refuses(address, "%q is not a bare email address", address.Text())
		}
	}
}
