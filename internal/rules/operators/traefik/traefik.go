// Package traefik holds the rules for Traefik's routes and middlewares.
package traefik

import (
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "traefik", Examples: examples, Rules: []*rule.Rule{spec, annotations, oldGroup, links}}

const (
	upstream = "Traefik 3.7.9"
	source   = "https://github.com/traefik/traefik/blob/v3.7.9/"
	apiGroup = "traefik.io"
	// formerGroup is read by Traefik 2 alone.
	formerGroup = "traefik.containo.us"

	dropped = "Traefik drops the route"
)

func kind(name string) schema.GroupKind { return schema.GroupKind{Group: apiGroup, Kind: name} }

var spec = &rule.Rule{
	ID:      "traefik/spec",
	Summary: "A route's match must parse, and a Middleware must have one type.",
	Reason: "Traefik only logs these, and answers 404. A value in a match takes backticks or double quotes, and a path starts with /. " +
		"Version 3 takes one value in each matcher and has renamed Headers, unless it is set to the old syntax, so those are warnings.",
	Upstream: upstream,
	Link:     source + "pkg/muxer/http/matcher.go",
	WayOut:   "Correct the field. Join matchers with && and ||, and list several Middlewares in the route or in a chain.",
	Phase:    rule.Judge,
	Kinds:    checks.KindsOf(apiGroup, "IngressRoute", "IngressRouteTCP", "Middleware"),
	Run: checks.Conditions{Outcome: checks.Fails(dropped), Rows: []checks.Condition{
		{At: "routes[].match", Valid: parses},
		{Kind: "IngressRoute", At: "routes[]", If: "syntax!=v2", Check: checkMatchers, Outcome: checks.Warns("Traefik 3 drops the route")},
		{Kind: "IngressRoute", At: "routes[].services[]", If: "kind!=TraefikService", Check: checkPort},
		{Kind: "IngressRouteTCP", If: "!tls", Check: checkServerNames},
		{Kind: "Middleware", Check: checkType, Outcome: dropsUsers},
		{At: "redirectRegex.regex replacePathRegex.regex", Valid: checks.IsRegexp, Outcome: dropsUsers},
	}}.Run,
}

var dropsUsers = checks.Fails("Traefik drops every route that uses it")

// matcher is one call in a match, such as Host(`a`).
type matcher struct {
	name   string
	values []string
}

// matchersIn reads a match as Traefik does, which is as an expression of Go.
func matchersIn(match string) (found []matcher, isValid bool) {
	expression, err := parser.ParseExpr(match)
	if err != nil {
		return nil, false
	}
	isValid = true
	ast.Inspect(expression, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryExpr:
			isValid = isValid && (n.Op == token.LAND || n.Op == token.LOR)
		case *ast.CallExpr:
			one, isPlain := matcherOf(n)
			found, isValid = append(found, one), isValid && isPlain
			return false
		case nil, *ast.ParenExpr, *ast.UnaryExpr:
		default:
			isValid = false
		}
		return isValid
	})
	return found, isValid
}

func matcherOf(call *ast.CallExpr) (one matcher, isPlain bool) {
	name, isPlain := call.Fun.(*ast.Ident)
	if !isPlain {
		return one, false
	}
	one.name = name.Name
	for _, argument := range call.Args {
		literal, isLiteral := argument.(*ast.BasicLit)
		if !isLiteral {
			return one, false
		}
		value, _ := strconv.Unquote(literal.Value)
		one.values = append(one.values, value)
	}
	return one, true
}

func parses(match string) string {
	if _, isValid := matchersIn(match); !isValid {
		return "the match does not parse as matchers such as Host(`a`) with && or || between them"
	}
	return ""
}

func checkMatchers(route manifest.Field, found *checks.Violations) {
	at := route.Get("match")
	matchers, isValid := matchersIn(at.Text())
	single, double := "clientip method host hostregexp path pathregexp pathprefix", "header headerregexp query queryregexp"
	for _, one := range matchers {
		name := strings.ToLower(one.name)
		isSingle := slices.Contains(strings.Fields(single), name)
		switch {
		case !isValid:
		case !isSingle && !slices.Contains(strings.Fields(double), name):
			found.Add(at, "there is no matcher %s", one.name)
		case isSingle && len(one.values) != 1:
			found.Add(at, "%s has %d values and takes one", one.name, len(one.values))
		case (name == "path" || name == "pathprefix") && !strings.HasPrefix(one.values[0], "/"):
			found.Add(at, "the path %q does not start with /", one.values[0])
		}
	}
}

func checkPort(service manifest.Field, found *checks.Violations) {
	if name := service.Get("name").Text(); name != "" && !strings.Contains(name, "@") && !service.Get("port").IsSet() {
		found.Add(service.Get("name"), "the Service is named with no port")
	}
}

func checkServerNames(spec manifest.Field, found *checks.Violations) {
	namesHost := func(one matcher) bool {
		return strings.EqualFold(one.name, "HostSNI") && !slices.Contains(one.values, "*")
	}
	for _, match := range spec.Select("routes[].match") {
		if matchers, isValid := matchersIn(match.Text()); isValid && slices.ContainsFunc(matchers, namesHost) {
			found.Add(match, "HostSNI names a host in a route with no tls")
		}
	}
}

func checkType(spec manifest.Field, found *checks.Violations) {
	var types []string
	for _, entry := range spec.Entries() {
		if entry.Len() > 0 {
			types = append(types, entry.Key())
		}
	}
	if len(types) > 1 {
		found.Add(spec, "one Middleware has %s", rule.InWords(types))
	}
}

var annotations = &rule.Rule{
	ID:      "traefik/annotations",
	Summary: "Warns of an annotation that names a Middleware, TLSOption or ServersTransport in a way that Traefik cannot find.",
	Reason: "An Ingress or Service names them as NAMESPACE-NAME@kubernetescrd. Without the namespace or the provider Traefik drops the " +
		"route. A name in the right form is reported if the input has the object in another namespace or under a similar name, or if the " +
		"change takes it away.",
	Upstream: upstream,
	Link:     source + "pkg/provider/kubernetes/ingress/annotations.go",
	WayOut:   "Write NAMESPACE-NAME@kubernetescrd, with the namespace that the object is in.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Ingress, inventory.Service},
	Reads:    slices.Concat(checks.KindsOf(apiGroup, namedKinds...), checks.KindsOf(formerGroup, namedKinds...)),
	Run: func(pass *rule.Pass) {
		checkAnnotation(pass, "traefik.ingress.kubernetes.io/router.middlewares", kind("Middleware"))
		checkAnnotation(pass, "traefik.ingress.kubernetes.io/router.tls.options", kind("TLSOption"))
		checkAnnotation(pass, "traefik.ingress.kubernetes.io/service.serverstransport", kind("ServersTransport"))
	},
}

var namedKinds = []string{"Middleware", "TLSOption", "ServersTransport"}

const provider = "@kubernetescrd"

// idOf returns the name that Traefik gives an object. It starts with a dash if the namespace is not known.
func idOf(o *manifest.Object) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return o.LiveNamespace() + "-" + strings.Join(strings.FieldsFunc(o.Name(), isSeparator), "-")
}

func checkAnnotation(pass *rule.Pass, key string, kind schema.GroupKind) {
	for entry := range strings.SplitSeq(pass.Object.Annotation(key), ",") {
		entry = strings.TrimSpace(entry)
		id, hasProvider := strings.CutSuffix(entry, provider)
		// The TLSOption named default has no namespace in its name.
		if entry == "" || strings.Contains(id, "@") || (id == "default" && kind.Kind == "TLSOption") {
			continue
		}
		if cause := faultOf(pass, kind, id, hasProvider); cause != "" {
			checks.Report(pass, pass.Get("metadata", "annotations", key), rule.Warning("%q %s, so "+dropped, entry, cause))
		}
	}
}

func faultOf(pass *rule.Pass, kind schema.GroupKind, id string, hasProvider bool) string {
	isNamed := func(o *manifest.Object) bool {
		mayBeThere := o.LiveNamespace() == "" && strings.HasSuffix(id, idOf(o))
		return idOf(o) == id || mayBeThere || manifest.MayBePlaceholder(o.LiveNamespace()+o.Name())
	}
	if !hasProvider {
		return "does not end in " + provider
	}
	former := pass.Objects.OfKind(schema.GroupKind{Group: formerGroup, Kind: kind.Kind})
	if slices.ContainsFunc(pass.Objects.OfKind(kind), isNamed) || slices.ContainsFunc(former, isNamed) {
		return ""
	}
	before := pass.Base.Objects().OfKind(kind)
	if i := slices.IndexFunc(before, isNamed); i >= 0 && !checks.MayBeUnseen(pass, before[i]) {
		return "names a " + kind.Kind + " that the change takes away"
	}
	all := append(checks.InNamespace(pass, kind, ""), former...)
	isHidden := func(unseen rule.Unseen) bool { return strings.HasPrefix(id, unseen.Namespace+"-") }
	if slices.ContainsFunc(all, isNamed) || slices.ContainsFunc(pass.Unseen, isHidden) {
		return ""
	}
	for _, o := range all {
		isElsewhere := strings.HasSuffix(id, "-"+o.Name()) && (pass.App.IsPlanned() || id == pass.Object.LiveNamespace()+"-"+o.Name())
		if o.LiveNamespace() != "" && (id == o.Name() || isElsewhere || inventory.IsTypo(id, idOf(o))) {
			return fmt.Sprintf("is no %s of the input, which has %q", kind.Kind, idOf(o)+provider)
		}
	}
	if !strings.Contains(id, "-") || strings.Contains(id, "/") {
		return "is not of the form NAMESPACE-NAME" + provider
	}
	return ""
}

var oldGroup = &rule.Rule{
	ID:       "traefik/api-group",
	Summary:  "Warns of an object of traefik.containo.us beside Traefik 3, which reads only traefik.io.",
	Reason:   "The old CRDs stay in the cluster after an upgrade, so the object is admitted and ignored.",
	Upstream: upstream,
	Link:     source + "docs/content/migrate/v2-to-v3-details.md",
	WayOut:   "Change the apiVersion to traefik.io/v1alpha1.",
	Phase:    rule.Judge,
	Kinds:    checks.KindsOf(formerGroup, "IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware", "TLSOption", "TLSStore"),
	Reads:    servers,
	Run: func(pass *rule.Pass) {
		if !pass.Object.IsRefused && inventory.Memo(pass.Objects, "only Traefik 3", func() bool { return runsOnlyVersion3(pass) }) {
			pass.Report(pass.Get("apiVersion"), rule.Warning("the input runs Traefik 3, which ignores this API group"))
		}
	},
}

var servers = checks.KindsOf("apps", "Deployment", "DaemonSet")

func runsOnlyVersion3(pass *rule.Pass) bool {
	var tags []string
	for _, o := range slices.Concat(pass.Objects.OfKind(servers[0]), pass.Objects.OfKind(servers[1])) {
		for _, image := range checks.Texts(o.Get().Select("spec.template.spec.containers[].image")) {
			if _, tag, isTraefik := strings.Cut("/"+image, "/traefik:"); isTraefik {
				tags = append(tags, strings.TrimPrefix(tag, "v"))
			}
		}
	}
	return len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return !strings.HasPrefix(tag, "3.") })
}

// withoutProvider skips a name such as api@internal, which is not that of an object.
func withoutProvider(text string) (namespace, name string) {
	if strings.Contains(text, "@") {
		return "", ""
	}
	return "", text
}

var links = checks.LinkRule(rule.Rule{
	ID:       "traefik/references",
	Summary:  "Warns of a Service, port, Middleware or Secret that Traefik will not find.",
	Reason:   "Traefik only logs it, and answers 404. A name with no namespace means the route's own.",
	Upstream: upstream,
	Link:     source + "pkg/provider/kubernetes/crd/kubernetes_http.go",
	Kinds:    checks.KindsOf(apiGroup, "IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware"),
},
	checks.Link{
		At: "spec.routes[].services[] spec.errors.service", Port: "port", Split: withoutProvider,
		To: inventory.Service, Or: kind("TraefikService"), Then: dropped,
	},
	checks.Link{
		Kind: "IngressRoute Middleware", At: "spec.routes[].middlewares[] spec.chain.middlewares[]", Split: withoutProvider,
		To: kind("Middleware"), Then: dropped,
	},
	checks.Link{At: "spec.tls.options", If: "name!=default", Split: withoutProvider, To: kind("TLSOption"), Then: dropped},
	checks.Link{At: "spec.tls.secretName", To: inventory.Secret, IsOptional: true, Then: "Traefik serves another certificate"},
	checks.Link{At: "spec.basicAuth.secret spec.digestAuth.secret", To: inventory.Secret, Then: dropped},
)
