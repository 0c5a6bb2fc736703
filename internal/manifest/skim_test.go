package manifest

import (
	"os"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/preadmit/preadmit/internal/testenv"
)

func checkSkim(t *testing.T, text []byte) (skimmed bool) {
	value, sure := skim(text)
	if !sure {
		return false
	}
	if want, err := decodeYAML(text); err != nil || want.repeatsKeys || !reflect.DeepEqual(value, want.value) {
		t.Fatalf("%.2000q\nskims as %.2000s\nand parses as %.2000s, %v", text, Inline(value), Inline(want.value), err)
	}
	return true
}

func FuzzSkim(f *testing.F) {
	for _, c := range splices {
		f.Add(c.input)
	}
	for _, text := range []string{
		"a:\n- b: |-\n    one\n\n     two\n      \n\n  # note\n  c: |\n   x\n- - 1\n-\n  d: 'e'\n",
		"  - a: one\n      two\n    b: \"x\n # y\n      z\"\n  - --flag=1\n  - http://a:1\n",
		"a: true\n  - b 'c'\n   [d], &e\nf: g\n  h\n\n  i\nj: k\n  # l\nm:\n- n\n  o\n- p: q\n   r\n  s: ^t\n  u: ($v\n",
		"a: 010\nb: 1.2.3\nc: 30s\nd: 1e3\ne: Off\nf: 0\ng: 2024-01-02\nh: 0x1f\ni: 1_0\nname: ~\nj: {}\nk: []\nl: false\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkSkim(t, []byte(text))
		}
	})
}

func TestRealManifestsSkimAsTheyParse(t *testing.T) {
	testenv.Slow(t)
	corpus := testenv.Glob(t, testenv.Shared(t, "corpus", "*.yaml"))
	crds := testenv.Glob(t, testenv.Shared(t, "crds", "*", "*.yaml"))
	total, skimmed := 0, 0
	for _, path := range append(corpus, crds...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range load(t, string(text)).documents {
			for _, f := range d.contents() {
				total++
				if checkSkim(t, f.text) {
					skimmed++
				}
			}
		}
	}
	if skimmed < total*8/10 {
		t.Errorf("only %d of %d fragments were skimmed", skimmed, total)
	}
}
