package certmanager

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var certificateSpec = &rule.Rule{
	ID:      "cert-manager/certificate",
	Summary: "A Certificate must be one that cert-manager's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: a commonName over 64 bytes, no name at all, an invalid address or secretName, a " +
		"duration in days or under an hour, a renewBefore that does not fit the duration, a key size or signature that does not go with the " +
		"algorithm, another issuer kind without its group, cert-manager's own annotations in secretTemplate, a keystore without exactly one " +
		"password, a literalSubject beside subject or with an unknown key, nameConstraints without isCA, an incomplete otherNames entry, an " +
		"invalid renewal window, and a revisionHistoryLimit under 1.",
	Upstream: upstream,
	Link:     source + "internal/apis/certmanager/validation/certificate.go",
	WayOut:   "Correct the field. A long name goes into dnsNames, and durations are in hours, such as 2160h.",
	Phase:    rule.Judge,
	Kinds:    certificates,
	Run:      byWebhook(checkCertificate),
}

func checkCertificate(webhook checks.Webhook, spec manifest.Field) {
	checkNames(webhook, spec)
	checkExtensions(webhook, spec)
	checkLifetime(webhook, spec)
	checkRenewal(webhook, spec.Get("renewal"))
	checkPrivateKey(webhook, spec)
	checkSecret(webhook, spec)
	issuer := spec.Get("issuerRef")
	kind := issuer.Get("kind")
	if isOwnIssuer(issuer.Get("group").Text()) && !slices.Contains([]string{"", "Issuer", "ClusterIssuer"}, kind.Text()) {
		webhook.Refuses(kind, "%q is neither Issuer nor ClusterIssuer, and no other group is named", kind.Text())
	}
	webhook.Requires(issuer, "name")
	if limit, isInt := spec.Get("revisionHistoryLimit").Int(); isInt && limit < 1 {
		webhook.Refuses(spec.Get("revisionHistoryLimit"), "revisionHistoryLimit is under 1")
	}
}

func isOwnIssuer(group string) bool { return group == "" || group == apiGroup }

func checkLifetime(webhook checks.Webhook, spec manifest.Field) {
	const usual, shortest, shortestLead = 90 * 24 * time.Hour, time.Hour, 5 * time.Minute
	duration, hasDuration := webhook.Duration(spec.Get("duration"))
	if !spec.Get("duration").IsSet() {
		duration, hasDuration = usual, true
	}
	if hasDuration && duration < shortest {
		webhook.Refuses(spec.Get("duration"), "the duration is under an hour")
	}
	// The webhook looks at the percentage only beside a stated duration.
	percentage := spec.Get("renewBeforePercentage")
	percent, isInt := percentage.Int()
	isOutOfRange := percent <= 0 || duration.Minutes()*float64(100-percent)/100 < shortestLead.Minutes()
	if isInt && hasDuration && spec.Get("duration").IsSet() && isOutOfRange {
		webhook.MayRefuse(percentage, "renewBeforePercentage is not above 0, or leaves under five minutes of the duration")
	}
	at := spec.Get("renewBefore")
	switch lead, hasLead := webhook.Duration(at); {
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
	at := spec.Get("privateKey", "size")
	algorithm := cmp.Or(spec.Get("privateKey", "algorithm").Text(), "RSA")
	switch size, _ := at.Int(); {
	case size <= 0:
	case algorithm == "RSA" && (size < 2048 || size > 8192):
		webhook.Refuses(at, "an RSA key of %d bits is not from 2048 to 8192", size)
	case algorithm == "ECDSA" && !slices.Contains([]int64{256, 384, 521}, size):
		webhook.Refuses(at, "an ECDSA key of %d bits is not of 256, 384 or 521", size)
	}
	signature := spec.Get("signatureAlgorithm")
	isValidAlgorithm := slices.Contains([]string{"RSA", "ECDSA", "Ed25519"}, algorithm)
	if signature.Text() != "" && isValidAlgorithm && !strings.Contains(signature.Text(), algorithm) {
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
		isValid := len(validation.IsQualifiedName(label.Key())) == 0 && len(validation.IsValidLabelValue(label.Text())) == 0
		if !isValid && !manifest.MayBePlaceholder(label.Key()) {
			webhook.Refuses(label, "this is not a valid label")
		}
	}
	for _, repeat := range checks.Duplicates(spec.Select("additionalOutputFormats[].type")) {
		webhook.Refuses(repeat, "the format %s is listed twice", repeat.Text())
	}
	for _, keystore := range spec.Select("keystores.jks", "keystores.pkcs12") {
		hasReference := !keystore.Get("passwordSecretRef", "name").IsBlankText()
		if hasReference && keystore.Get("password").IsSet() {
			webhook.MayRefuse(keystore, "the keystore has both password and passwordSecretRef")
		} else if !hasReference && keystore.Get("password").IsBlankText() {
			webhook.MayRefuse(keystore, "the keystore has neither password nor passwordSecretRef")
		}
	}
}

// checkRenewal only warns, since releases before 1.21 have no such field.
func checkRenewal(webhook checks.Webhook, renewal manifest.Field) {
	policy, windows := renewal.Get("policy"), renewal.Get("windows")
	switch {
	case renewal.Map() == nil:
	case policy.IsBlankText():
		webhook.MayRefuse(policy, "renewal has no policy")
	case policy.Text() == "Disabled" && windows.Len() > 0:
		webhook.MayRefuse(windows, "there are windows with the policy Disabled")
	}
	for _, window := range renewal.Select("windows[]") {
		zone, schedule := window.Get("timezone"), window.Get("cron")
		if _, err := time.LoadLocation(zone.Text()); err != nil {
			webhook.MayRefuse(zone, "%q is not a time zone", zone.Text())
		}
		// The parser panics on a zone with no schedule after it.
		if schedule.Text() == "" || strings.Contains(schedule.Text(), "TZ=") {
			continue
		}
		if _, err := cron.ParseStandard(schedule.Text()); err != nil {
			webhook.MayRefuse(schedule, "the schedule does not parse (%.120s)", err)
		}
	}
}
