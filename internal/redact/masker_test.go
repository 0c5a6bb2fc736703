package redact

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t testing.TB, text string) (value map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func maskerOf(t testing.TB, texts ...string) *Masker {
	var secrets Secrets
	for _, text := range texts {
		secrets.Add(Object{Value: parse(t, text), IsSecret: true}, func(Path) string { return "" })
	}
	return secrets.Masker()
}

func TestCopiesOfAValueAreMasked(t *testing.T) {
	for name, c := range map[string]struct{ secret, text, want string }{
		"within a word":        {"stringData: {a: k7Qm2xOld}", "-pk7Qm2xOld!", "-p(secret)!"},
		"a numbered word":      {"stringData: {db: hunter22}", "use hunter22 now", "use (secret) now"},
		"decoded":              {"data: {a: azdRbTJ4T2xk}", "a k7Qm2xOld b", "a (secret) b"},
		"encoded":              {"stringData: {a: k7Qm2xOld}", "a: azdRbTJ4T2xk", "a: (secret)"},
		"URL-encoded":          {"stringData: {a: 'k7&Qm#2x'}", "/k7%26Qm%232x/", "/(secret)/"},
		"quoted":               {`stringData: {a: 'k7"Q\n&''m'}`, `"k7\"Q\\n\u0026'm" 'k7"Q\n&''m'`, `"(secret)" '(secret)'`},
		"indented":             {`stringData: {a: "one=1\n  two=2\n"}`, "a: |\n    one=1\n      two=2\nb", "a: |\n    (secret)\nb"},
		"cut short":            {"stringData: {a: k7Qm2xOldAndLong}", `"k7Qm2xOl...`, `"(secret)...`},
		"the longer of two":    {"stringData: {a: k7Qm2xOld, b: k7Qm2xOld9z, c: k7Qm2xOld1}", "k7Qm2xOld9z k7Qm2xOld5", "(secret) (secret)5"},
		"overlapping":          {"stringData: {a: k7Qm2xOld, b: 2xOld9zZ}", "k7Qm2xOld9zZ", "(secret)"},
		"the password of URL":  {"stringData: {url: 'db://me:hunter2@db'}", "-phunter2", "-p(secret)"},
		"a password of a file": {`stringData: {a.ini: "host=db\npassword = hunter2"}`, "host=db hunter2", "host=db (secret)"},
		"a short password":     {"stringData: {password: abc}", `value: abc, --pw=abc -p abc Invalid value: "abc": no`, `value: (secret), --pw=(secret) -p (secret) Invalid value: "(secret)": no`},
		"a number":             {"stringData: {pin: 4711}", "a: 4711\nb: 47110", "a: (secret)\nb: 47110"},
		"misindented data":     {"metadata: {labels: {stringData: , a: abc}}", `"abc"`, `"(secret)"`},
	} {
		if got := maskerOf(t, c.secret).Text(c.text); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestWordsAndNamesStay(t *testing.T) {
	for _, c := range []struct{ secret, text string }{
		{`stringData: {user: shop, enabled: "true", port: "5432", token: "1"}`, "app: shop\nready: true\nport: 5432\nreplicas: 1"},
		{"stringData: {password: postgres}", "name: postgres\npostgres: a\nimage: postgres:16\nurl: postgres://db in apps/postgres/a.yaml\nsecretName: postgres"},
		{"{metadata: {namespace: production}, stringData: {stage: production}}", `the namespace "production"`},
		{"{metadata: {labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {url: 'https://git.example.com/ops.git'}}", "repoURL: https://git.example.com/ops.git"},
		{"stringData: {password: changed, token: secret}", "a: (secret, changed)"},
	} {
		if got := maskerOf(t, c.secret).Text(c.text); got != c.text {
			t.Errorf("with %s:\n%s", c.secret, got)
		}
	}
	if got := maskerOf(t, "stringData: {password: shop-2, a: k7Qm2x}").Name("shop-2.k7Qm2x"); got != "shop-2.(secret)" {
		t.Errorf("the name became %s", got)
	}
}

func TestAValueIsMaskedInEveryLeaf(t *testing.T) {
	m := maskerOf(t, "stringData: {password: shop, pin: '4711'}")
	got := m.Value(parse(t, "{name: shop, shop: [shop, 4711, 80, 'db://a:b@c']}"))
	if want := parse(t, "{name: shop, shop: [(secret), (secret), 80, 'db://(secret)@c']}"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestADiffShowsWhichSecretChanged(t *testing.T) {
	m := maskerOf(t, `stringData: {a: k7Qm2xOld, b: k7Qm2xNew, c: "x1=y\nz2=w"}`)
	for name, c := range map[string]struct{ before, after, want string }{
		"one of two":    {"a: k7Qm2xOld\nb: k7Qm2xOld", "a: k7Qm2xOld\nb: k7Qm2xNew", "a: (secret)\nb: (secret, changed)"},
		"in a URL":      {"a: db://u:1@h", "a: db://u:2@h", "a: db://(secret, changed)@h"},
		"near a change": {"a: db://u:1@h", "a: db://u:1@i", "a: db://(secret)@i"},
		"swapped":       {"- k7Qm2xOld\n- k7Qm2xNew", "- k7Qm2xNew\n- k7Qm2xOld", "- (secret, changed)\n- (secret, changed)"},
		"a new object":  {"", "a: |\n  x1=y\n  z2=w\n", "a: |\n  (secret)\n  (secret)\n"},
	} {
		before, after := m.Diff([]byte(c.before), []byte(c.after))
		if string(after) != c.want || strings.Contains(string(before), "k7Q") {
			t.Errorf("%s:\n%s\n%s", name, before, after)
		}
	}
}

func TestShorteningLeavesNoHalfOfASecret(t *testing.T) {
	m := maskerOf(t, "stringData: {a: k7Qm2xOldAndVeryLong}")
	for _, text := range []string{"some words, then k7Qm2xOldAndVeryLong", "=======k7Qm2xOldAndVeryLong", "a db://me:k7Qm2xAnother@host"} {
		for longest := 12; longest < len(text); longest++ {
			if got := m.Text(Shorten(text, longest)); strings.Contains(got, "k7Qm") {
				t.Errorf("at %d: %s", longest, got)
			}
		}
	}
}

func BenchmarkManySecrets(b *testing.B) {
	var secrets []string
	for i := range 10000 {
		secrets = append(secrets, fmt.Sprintf("stringData: {password: k7Qm2x%d}", i))
	}
	m := maskerOf(b, secrets...)
	text := strings.Repeat("image: example/web:1\nvalue: k7Qm2x5000\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m.Text(text)
	}
}
