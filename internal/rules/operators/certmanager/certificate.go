package certmanager

import (
	"cmp"
	"net"
	"net/mail"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var certificateSpec = &rule.Rule{
	ID:      "cert-manager/certificate",
	Summary: "A Certificate must be one that cert-manager's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: a commonName over 64 bytes, no name at all, an invalid address or secretName, a duration in days or under an hour, " +
		"a renewBefore that does not fit the duration, a key size or signature that does not go with the algorithm, another issuer kind without its group, " +
		"cert-manager's own annotations in secretTemplate, a keystore without exactly one password, a literalSubject beside subject or with an unknown key, " +
		"nameConstraints without isCA, an incomplete otherNames entry, an invalid renewal window, and a revisionHistoryLimit under 1.",
	Upstream: upstream,
	Link:     source + "internal/apis/certmanager/validation/certificate.go",
	WayOut:   "Correct the field. A long name goes into dnsNames, and durations are in hours, such as 2160h.",
	Phase:    rule.Judge,
	Kinds:    certificates,
	Run: byWebhook(func(webhook checks.Webhook) {
		spec := webhook.Get("spec")
		checkNames(webhook, spec)
		checkExtensions(webhook, spec)
		checkLifetime(webhook, spec)
		checkRenewal(webhook, spec.Get("renewal"))
		checkPrivateKey(webhook, spec)
		checkSecret(webhook, spec)
		if kind := spec.Get("issuerRef", "kind"); isOwnIssuer(spec.Get("issuerRef", "group").Text()) && !slices.Contains([]string{"", "Issuer", "ClusterIssuer"}, kind.Text()) {
			webhook.Refuses(kind, "%q is neither Issuer nor ClusterIssuer, and no other group is named", kind.Text())
		}
		webhook.Requires(spec.Get("issuerRef"), "name")
		if limit, isInt := spec.Get("revisionHistoryLimit").Int(); isInt && limit < 1 {
			webhook.Refuses(spec.Get("revisionHistoryLimit"), "revisionHistoryLimit is under 1")
		}
	}),
}

func isOwnIssuer(group string) bool { return group == "" || group == apiGroup }

func checkNames(webhook checks.Webhook, spec manifest.Field) {
	commonName, isLiteral := spec.Get("commonName"), !spec.Get("literalSubject").IsBlankText()
	hasOtherNames := slices.ContainsFunc([]string{"dnsNames", "uris", "emailAddresses", "ipAddresses", "otherNames"}, func(key string) bool { return !spec.Get(key).IsBlankList() })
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

func checkLifetime(webhook checks.Webhook, spec manifest.Field) {
	const usual, shortest, shortestLead = 90 * 24 * time.Hour, time.Hour, 5 * time.Minute
	read := func(at manifest.Field) (time.Duration, bool) {
		text, isText := at.Value.(string)
		duration, err := time.ParseDuration(text)
		if isText && err != nil {
			webhook.Refuses(at, "%q is not a duration in h, m and s", text)
		}
		return duration, err == nil
	}
	duration, hasDuration := read(spec.Get("duration"))
	if !spec.Get("duration").IsSet() {
		duration, hasDuration = usual, true
	}
	if hasDuration && duration < shortest {
		webhook.Refuses(spec.Get("duration"), "the duration is under an hour")
	}
	// The webhook looks at the percentage only beside a stated duration.
	percentage := spec.Get("renewBeforePercentage")
	if percent, isInt := percentage.Int(); isInt && hasDuration && spec.Get("duration").IsSet() && (percent <= 0 || duration.Minutes()*float64(100-percent)/100 < shortestLead.Minutes()) {
		webhook.NowRefuses(percentage, "renewBeforePercentage is not above 0, or leaves under five minutes of the duration")
	}
	at := spec.Get("renewBefore")
	switch lead, hasLead := read(at); {
	case !hasLead:
	case percentage.IsSet():
		webhook.Refuses(at, "renewBefore and renewBeforePercentage are set together")
	case lead < shortestLead:
		webhook.Refuses(at, "renewBefore is under five minutes")
	case hasDuration && lead >= duration:
		webhook.Refuses(at, "renewBefore is not shorter than the duration of %s", duration)
	}
}

func checkPrivateKey(webhook checks.Webhook, spec manifest.Field) {
	at, algorithm := spec.Get("privateKey", "size"), cmp.Or(spec.Get("privateKey", "algorithm").Text(), "RSA")
	switch size, _ := at.Int(); {
	case size <= 0:
	case algorithm == "RSA" && (size < 2048 || size > 8192):
		webhook.Refuses(at, "an RSA key of %d bits is not from 2048 to 8192", size)
	case algorithm == "ECDSA" && !slices.Contains([]int64{256, 384, 521}, size):
		webhook.Refuses(at, "an ECDSA key of %d bits is not of 256, 384 or 521", size)
	}
	signature := spec.Get("signatureAlgorithm")
	if signature.Text() != "" && slices.Contains([]string{"RSA", "ECDSA", "Ed25519"}, algorithm) && !strings.Contains(signature.Text(), algorithm) {
		webhook.Refuses(signature, "%s does not go with an %s key", signature.Text(), algorithm)
	}
}

func checkSecret(webhook checks.Webhook, spec manifest.Field) {
	webhook.Requires(spec, "secretName")
	if name := spec.Get("secretName"); name.Text() != "" && len(validation.IsDNS1123Subdomain(name.Text())) > 0 {
		webhook.Refuses(name, "%q is not a valid name for a Secret", name.Text())
	}
	for _, annotation := range spec.Get("secretTemplate", "annotations").Entries() {
		if name, isOwn := strings.CutPrefix(annotation.Key(), apiGroup+"/"); isOwn && name != "allow-direct-injection" {
			webhook.Refuses(annotation, "secretTemplate has one of cert-manager's own annotations")
		} else if !manifest.MayBePlaceholder(annotation.Key()) && len(validation.IsQualifiedName(strings.ToLower(annotation.Key()))) > 0 {
			webhook.Refuses(annotation, "this is not a valid key for an annotation")
		}
	}
	for _, label := range spec.Get("secretTemplate", "labels").Entries() {
		if !manifest.MayBePlaceholder(label.Key()) && len(validation.IsQualifiedName(label.Key()))+len(validation.IsValidLabelValue(label.Text())) > 0 {
			webhook.Refuses(label, "this is not a valid label")
		}
	}
	for _, repeat := range checks.Repeats(spec.Select("additionalOutputFormats[].type")) {
		webhook.Refuses(repeat, "the format %s is listed twice", repeat.Text())
	}
	for _, keystore := range spec.Select("keystores.jks", "keystores.pkcs12") {
		hasReference := !keystore.Get("passwordSecretRef", "name").IsBlankText()
		if hasReference && keystore.Get("password").IsSet() {
			webhook.NowRefuses(keystore, "the keystore has both password and passwordSecretRef")
		} else if !hasReference && keystore.Get("password").IsBlankText() {
			webhook.NowRefuses(keystore, "the keystore has neither password nor passwordSecretRef")
		}
	}
}
