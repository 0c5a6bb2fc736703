// Package ingressnginx holds the rules for the Ingresses that ingress-nginx serves.
package ingressnginx

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "ingress-nginx", Examples: examples, Rules: []*rule.Rule{admission, annotations}}

const (
	upstream = "ingress-nginx 1.15.1"
	source   = "https://github.com/kubernetes/ingress-nginx/blob/controller-v1.15.1/"
	prefix   = "nginx.ingress.kubernetes.io/"
)

var (
	ingresses    = []schema.GroupKind{inventory.Ingress}
	ingressClass = schema.GroupKind{Group: inventory.Ingress.Group, Kind: "IngressClass"}
)

func classOf(ingress *manifest.Object) string {
	return cmp.Or(ingress.Get("spec", "ingressClassName").Text(), ingress.Annotation("kubernetes.io/ingress.class"))
}

// ownAnnotations returns those that are meant for ingress-nginx.
func ownAnnotations(ingress *manifest.Object) []manifest.Field {
	return slices.DeleteFunc(ingress.Get("metadata", "annotations").Entries(), func(at manifest.Field) bool {
		return !strings.HasPrefix(at.Key(), prefix)
	})
}

// whenServed runs a check if the IngressClass is ingress-nginx's. Where the input lacks it, the name and the annotations must suggest so.
func whenServed(check func(*rule.Pass)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		name := classOf(pass.Object)
		isServed := (name == "" || strings.Contains(name, "nginx")) && len(ownAnnotations(pass.Object)) > 0
		if class := pass.Objects.LookUpAnywhere(ingressClass, name); class != nil {
			controller := class.Get("spec", "controller").Text()
			isServed = strings.HasPrefix(controller, "k8s.io/") && strings.Contains(controller, "nginx")
		}
		if isServed && pass.Schedule(pass.Object).IsApplied && !pass.MayBePartial() {
			check(pass)
		}
	}
}

var admission = &rule.Rule{
	ID:      "ingress-nginx/admission",
	Summary: "Warns of an Ingress that the webhook of ingress-nginx refuses with its default settings.",
	Reason: "It refuses a host and path that another Ingress of the class has, and since 1.12 a regular expression in a path of type " +
		"Prefix or Exact. It refuses snippets unless they are allowed, which is reported only if the input has the controller's ConfigMap.",
	Upstream: upstream,
	Link:     source + "internal/ingress/controller/controller.go",
	WayOut:   "Give each host and path to one Ingress.",
	Phase:    rule.Judge,
	Kinds:    ingresses,
	Reads:    []schema.GroupKind{ingressClass, inventory.ConfigMap},
	Run: whenServed(func(pass *rule.Pass) {
		checkPaths(pass)
		checkSnippets(pass)
		checkOverlap(pass)
	}),
}

// settings are the ConfigMaps of the input's controllers. If there are several, what any of them allows is not reported.
type settings []*manifest.Object

func settingsOf(pass *rule.Pass) settings {
	return inventory.Memo(pass.Objects, "settings of ingress-nginx", func() (found settings) {
		for _, o := range pass.Objects.OfKind(inventory.ConfigMap) {
			if strings.Contains(o.Name(), "nginx") || strings.HasSuffix(o.Name(), "controller") {
				isLabelled := o.Get("metadata", "labels", "app.kubernetes.io/name").Text() == "ingress-nginx"
				if isLabelled || o.Get("data", "strict-validate-path-type").IsSet() || o.Get("data", "allow-snippet-annotations").IsSet() {
					found = append(found, o)
				}
			}
		}
		return found
	})
}

func (s settings) have(key, value string) bool {
	return slices.ContainsFunc(s, func(o *manifest.Object) bool {
		stated := o.Get("data", key).Text()
		return strings.EqualFold(stated, value) || manifest.MayBePlaceholder(stated)
	})
}

// areBefore reports whether a ConfigMap is labelled with a release before 1.minor.
func (s settings) areBefore(minor uint) bool {
	return slices.ContainsFunc(s, func(o *manifest.Object) bool {
		release, err := version.ParseGeneric(o.Get("metadata", "labels", "app.kubernetes.io/version").Text())
		return err == nil && release.LessThan(version.MajorMinor(1, minor))
	})
}

func checkPaths(pass *rule.Pass) {
	isSpecial := func(r rune) bool { return !checks.IsAlphanumeric(r) && !strings.ContainsRune("._-/", r) }
	for _, entry := range pass.Get().Select("spec.rules[].http.paths[]") {
		path, kind := entry.Get("path"), entry.Get("pathType").Text()
		if (kind != "Prefix" && kind != "Exact") || !strings.ContainsFunc(path.Text(), isSpecial) {
			continue
		}
		if known := settingsOf(pass); !known.have("strict-validate-path-type", "false") && !known.areBefore(12) {
			checks.Report(pass, path, rule.Warning("a path of type %s has special characters, which ingress-nginx refuses since 1.12 unless "+
				"strict-validate-path-type is off", kind).WayOut("Set the pathType to ImplementationSpecific."))
		}
	}
}

func checkSnippets(pass *rule.Pass) {
	for _, at := range ownAnnotations(pass.Object) {
		if !strings.HasSuffix(at.Key(), "-snippet") {
			continue
		}
		lacking := ""
		switch known := settingsOf(pass); {
		case len(known) == 0 || known.areBefore(9):
		case !known.have("allow-snippet-annotations", "true"):
			lacking = `allow-snippet-annotations: "true"`
		case !known.have("annotations-risk-level", "Critical") && !known.areBefore(12):
			lacking = "annotations-risk-level: Critical"
		}
		if lacking != "" {
			pass.Report(at, rule.Warning("ingress-nginx refuses a snippet, since its ConfigMap lacks %s", lacking).
				WayOut("Use an annotation that does the same, or allow snippets in the controller's settings."))
			return
		}
	}
}

type location struct{ class, host, path string }

// locationsOf returns none for a canary, which shares those of another Ingress by design.
func locationsOf(ingress *manifest.Object) (locations []location, fields []manifest.Field) {
	if ingress.Annotation(prefix+"canary") != "" {
		return nil, nil
	}
	for _, host := range ingress.Get().Select("spec.rules[]") {
		for _, path := range host.Select("http.paths[].path") {
			locations, fields = append(locations, location{classOf(ingress), host.Get("host").Text(), path.Text()}), append(fields, path)
		}
	}
	return locations, fields
}

func checkOverlap(pass *rule.Pass) {
	owners := inventory.Memo(pass.Objects, "Ingresses by location", func() map[location][]*manifest.Object {
		owners := map[location][]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(inventory.Ingress) {
			if locations, _ := locationsOf(o); pass.Schedule(o).IsApplied {
				for _, one := range locations {
					owners[one] = append(owners[one], o)
				}
			}
		}
		return owners
	})
	locations, fields := locationsOf(pass.Object)
	for i, one := range locations {
		if first := owners[one][0]; inventory.KeyOf(first) != inventory.KeyOf(pass.Object) {
			checks.Report(pass, fields[i], rule.Warning("%s has the host %q and the path %q too, so ingress-nginx refuses whichever comes second",
				first.Ref(), one.host, one.path), one.class, one.host)
			return
		}
	}
}

var annotations = &rule.Rule{
	ID:      "ingress-nginx/annotations",
	Summary: "Warns of an annotation that ingress-nginx ignores or refuses.",
	Reason: "A timeout is a bare number of seconds, a size ends in k, m or g, and a list of addresses holds CIDRs. The controller mostly " +
		"falls back on its default for any other value, and ignores a misspelled name, a canary setting with no canary: \"true\", and a " +
		"$1 in rewrite-target that no path captures.",
	Upstream: upstream,
	Link:     source + "internal/ingress/annotations/parser/validators.go",
	WayOut:   "Correct the annotation.",
	Phase:    rule.Judge,
	Kinds:    ingresses,
	Reads:    []schema.GroupKind{ingressClass},
	Run:      whenServed(checkAnnotations),
}

// forms has the commoner annotations, by the values that they take.
var forms = []struct {
	names string
	valid func(string) string
}{
	{"proxy-connect-timeout proxy-send-timeout proxy-read-timeout proxy-next-upstream-timeout proxy-next-upstream-tries " +
		"proxy-buffers-number limit-rps limit-rpm limit-connections limit-burst-multiplier canary-weight cors-max-age " +
		"permanent-redirect-code", isNumber},
	{"proxy-body-size proxy-buffer-size client-body-buffer-size proxy-busy-buffers-size proxy-max-temp-file-size", isSize},
	{"ssl-redirect force-ssl-redirect ssl-passthrough use-regex enable-cors cors-allow-credentials canary service-upstream " +
		"from-to-www-redirect enable-access-log enable-modsecurity", isBool},
	{"whitelist-source-range allowlist-source-range denylist-source-range", isCIDRs},
	{"backend-protocol", checks.IsAmong("HTTP HTTPS AUTO_HTTP GRPC GRPCS FCGI")},
	{"proxy-buffering proxy-request-buffering", checks.IsAmong("on off")},
	{"affinity", checks.IsAmong("cookie")},
	{"rewrite-target app-root auth-type auth-secret auth-realm auth-url auth-signin auth-response-headers auth-tls-secret " +
		"auth-tls-verify-client cors-allow-origin cors-allow-methods cors-allow-headers configuration-snippet server-snippet server-alias " +
		"session-cookie-name upstream-vhost upstream-hash-by permanent-redirect temporal-redirect custom-headers custom-http-errors", nil},
}

func checkAnnotations(pass *rule.Pass) {
	for _, at := range ownAnnotations(pass.Object) {
		if problem := problemOf(strings.TrimPrefix(at.Key(), prefix), strings.TrimSpace(at.Text())); problem != "" {
			checks.Report(pass, at, rule.Warning("%s, so ingress-nginx does not do what it asks", problem))
		}
	}
	all := pass.Get("metadata", "annotations")
	if weight := all.Get(prefix + "canary-weight"); weight.Text() != "" && weight.Text() != "0" && !all.Get(prefix+"canary").IsSet() {
		pass.Report(weight, rule.Warning(`there is no canary: "true" beside it, so this Ingress is no canary`))
	}
	target, paths := all.Get(prefix+"rewrite-target"), checks.Texts(pass.Get().Select("spec.rules[].http.paths[].path"))
	groups := 0
	for _, path := range paths {
		groups = max(groups, strings.Count(path, "("))
	}
	for group := groups + 1; group <= 9 && len(paths) > 0; group++ {
		if strings.Contains(target.Text(), "$"+strconv.Itoa(group)) {
			checks.Report(pass, target, rule.Warning("no path captures a group %d, so $%d is always empty", group, group), paths...)
			return
		}
	}
}

func problemOf(name, value string) (problem string) {
	for _, form := range forms {
		if slices.Contains(strings.Fields(form.names), name) {
			if form.valid != nil && value != "" {
				problem = form.valid(value)
			}
			return problem
		}
	}
	for _, form := range forms {
		for known := range strings.FieldsSeq(form.names) {
			if max(len(known)-len(name), len(name)-len(known)) <= 1 && inventory.IsTypo(name, known) {
				return fmt.Sprintf("there is no annotation %s, but there is %s", name, known)
			}
		}
	}
	return ""
}

func unless(isValid bool, text, form string) string {
	if isValid {
		return ""
	}
	return fmt.Sprintf("%q is not %s", text, form)
}

func isNumber(text string) string {
	_, err := strconv.Atoi(text)
	return unless(err == nil, text, "a bare number")
}

func isBool(text string) string {
	_, err := strconv.ParseBool(text)
	return unless(err == nil, text, "true or false")
}

func isSize(text string) string {
	unit := strings.TrimSpace(strings.TrimLeft(text, "0123456789"))
	return unless(unit != text && slices.Contains([]string{"", "b", "k", "m", "g"}, strings.ToLower(unit)), text, "a size such as 8m")
}

func isCIDRs(text string) string {
	for entry := range strings.SplitSeq(text, ",") {
		if problem := checks.IsCIDR(strings.TrimSpace(entry)); problem != "" {
			return problem
		}
	}
	return ""
}
