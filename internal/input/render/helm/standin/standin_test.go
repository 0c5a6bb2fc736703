package standin

import (
	"crypto/tls"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/preadmit/preadmit/internal/finding"
)

func run(t *testing.T, text string, set *Set) string {
	t.Helper()
	var output strings.Builder
	parsed, err := template.New("").Funcs(sprig.TxtFuncMap()).Funcs(set.Functions()).Parse(text)
	if err == nil {
		err = parsed.Execute(&output, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func allFixed() *Set { return &Set{Fixed: slices.Collect(maps.Keys(new(Set).Functions()))} }

func TestEachStandInIsValidAndRepeatable(t *testing.T) {
	const pem = `(?s)^-----BEGIN [A-Z ]+-----\n.*\n-----END [A-Z ]+-----\n$`
	for action, form := range map[string]string{
		`randAlpha 7`: `^[a-zA-Z]{7}$`, `randAlphaNum 40`: `^[a-zA-Z0-9]{40}$`, `randAscii 5`: `^[ -~]{5}$`, `randNumeric 1`: `^\d$`,
		`randBytes 3`: `^[\w+/]{4}$`, `randInt 5 7`: `^[56]$`, `uuidv4`: `^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$`, `shuffle "abcdefg"`: `^[a-g]{7}$`,
		`bcrypt "a"`: `^\$2a\$10\$[./\w]{53}$`, `htpasswd "me" "a"`: `^me:\$2a\$10\$`, `encryptAES "key" "a"`: `^[\w+/]{43}=$`,
		`genPrivateKey "rsa"`: pem, `(genCA "ca" 1).Cert`: pem, `(genSignedCert "a" nil (list "a.b") 1 (genCA "ca" 1)).Cert`: pem,
		`now | date "2006-01-02"`: `^20\d\d-`, `date "15" "text is no time"`: `^\d\d$`, `ago 5`: `s$`,
		`keys (dict "a" 1 "b" 2)`: `^\[(a b|b a)\]$`, `values (dict "a" 1 "b" 2)`: `^\[(1 2|2 1)\]$`,
	} {
		text := "{{ " + action + " }}"
		drawn, fixed := run(t, text, &Set{}), run(t, text, allFixed())
		if form := regexp.MustCompile(form); !form.MatchString(drawn) || !form.MatchString(fixed) {
			t.Errorf("%s gives %q and %q", action, drawn, fixed)
		}
		if drawn == fixed || drawn != run(t, text, &Set{}) {
			t.Errorf("%s must give %q each time, and something else once it is fixed", action, drawn)
		}
		if twice := run(t, text+text, allFixed()); twice != fixed+fixed {
			t.Errorf("%s depends on earlier calls although it is fixed", action)
		}
	}
}

func TestEveryRandomFunctionOfSprigHasAStandIn(t *testing.T) {
	own := new(Set).Functions()
	for name := range sprig.TxtFuncMap() {
		_, isRepeatable := sprig.HermeticTxtFuncMap()[name]
		// Helm has no env or expandenv, and looks up no host. Changing a date reads no clock.
		isHarmless := slices.Contains([]string{"env", "expandenv", "getHostByName", "dateModify", "date_modify"}, name)
		if (strings.HasPrefix(name, "gen") || !isRepeatable) && own[name] == nil && !isHarmless {
			t.Errorf("%s has none", name)
		}
	}
}

func TestDrawsDifferFromCallToCall(t *testing.T) {
	if first, second, _ := strings.Cut(run(t, "{{ randAlpha 9 }} {{ randAlpha 9 }}", &Set{}), " "); first == second {
		t.Errorf("both are %s", first)
	}
}

func TestAFixedValueShowsAChangeOfItsArguments(t *testing.T) {
	for before, after := range map[string]string{
		`randAlpha 7`: `randAlpha 8`, `bcrypt "a"`: `bcrypt "b"`, `genPrivateKey "rsa"`: `genPrivateKey "ecdsa"`, `genCA "a" 1`: `genCA "a" 2`,
		`genSelfSignedCert "a" nil (list "a.b") 1`: `genSelfSignedCert "a" nil (list "a.c") 1`,
	} {
		if run(t, "{{"+before+"}}", allFixed()) == run(t, "{{"+after+"}}", allFixed()) {
			t.Errorf("%s is the same as %s", before, after)
		}
	}
}

func TestACertificateGoesWithItsKey(t *testing.T) {
	cert, key, _ := strings.Cut(run(t, `{{ with genSelfSignedCert "a" (list "::1") nil 1 }}{{ .Cert }}|{{ .Key }}{{ end }}`, &Set{}), "|")
	if _, err := tls.X509KeyPair([]byte(cert), []byte(key)); err != nil {
		t.Error(err)
	}
}

func TestTraceNamesTheFunctionsOfEachField(t *testing.T) {
	const text = `{{ $unused := uuidv4 }}{{ $password := randAlpha 9 }}
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  plain: host=db {{ $password }}
  hashed: {{ bcrypt $password | sha256sum }}
  sorted: {{ keys (dict "a" 1 "b" 2) | sortAlpha | join "" }}
`
	first := &Set{}
	rendered := run(t, text, first)
	unstable := Trace(t.Context(), []byte(rendered), first.Called, func(fixed []string) ([]byte, error) {
		return []byte(run(t, text, &Set{Fixed: fixed})), nil
	})
	got := map[string]string{}
	for _, field := range unstable[finding.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "a"}] {
		got[field.Path.String()] = strings.Join(field.Functions, " ")
		if field.Path.Last().Key == "plain" && string(field.Fixed) != `"host=db randomran"` {
			t.Errorf("the fixed value is %s", field.Fixed)
		}
	}
	if want := map[string]string{"data.plain": "randAlpha", "data.hashed": "randAlpha bcrypt"}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
