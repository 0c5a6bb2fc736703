package objectdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const deployment = `kind: Deployment
metadata:
  labels:
    helm.sh/chart: web-1.0.0
    team: shop
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      version: s1
  template:
    metadata:
      annotations:
        checksum/config: 0123456789abcdef0123456789abcdef
        note: |
          image: in-a-text
          helm.sh/chart: text-1
      labels:
        version: p1
    spec:
      containers:
      - args:
        - --level
        - info
        env:
        - name: A
          value: a
        - name: B
          value: b
        image: "example.com:5000/web:1"
        name: web
      volumes:
      - configMap:
          name: web-old
        name: config
  volumeClaimTemplates:
  - metadata:
      labels:
        chart: claim-1
`

func edited(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestOf(t *testing.T) {
	const container = "hunk spec.template.spec.containers[web]."
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a chart's label is folded":             {[]string{"web-1.0.0", "web-1.0.1"}, "label helm.sh/chart: web-1.0.0 → web-1.0.1"},
		"the line beside it is not":             {[]string{"web-1.0.0", "web-1.0.1", "shop", "bank"}, "label helm.sh/chart: web-1.0.0 → web-1.0.1; hunk metadata.labels.team"},
		"a Pod's label restarts":                {[]string{"p1", "p2"}, "label version: p1 → p2; restarts"},
		"a checksum is folded, and restarts":    {[]string{": 0123", ": ffff"}, "annotation checksum/config: 01234567… → ffff4567…; restarts"},
		"what is no checksum is not":            {[]string{": 0123", ": off-"}, "hunk spec.template.metadata.annotations.checksum/config; restarts"},
		"a selector is not":                     {[]string{"s1", "s2"}, "hunk spec.selector.matchLabels.version"},
		"a claim's template is not":             {[]string{"claim-1", "claim-2"}, "hunk spec.volumeClaimTemplates[].metadata.labels.chart"},
		"a label that goes is not":              {[]string{"    helm.sh/chart: web-1.0.0\n", ""}, "hunk metadata.labels.helm.sh/chart"},
		"a text has no labels and no images":    {[]string{"text-1", "text-2", "in-a-text", "other"}, "hunk spec.template.metadata.annotations.note; restarts"},
		"a reference follows a generated name":  {[]string{"web-old", "web-new"}, "name: web-old → web-new; restarts"},
		"a reference to another object is kept": {[]string{"web-old", "other"}, "hunk spec.template.spec.volumes[config].configMap.name; restarts"},
		"a new tag":                             {[]string{"web:1", "web:2"}, container + "image; image example.com:5000/web:1 → 2; restarts"},
		"a new repository":                      {[]string{"example.com:5000/", ""}, container + "image; image example.com:5000/web:1 → web:1; restarts"},
		"a renamed container keeps its image":   {[]string{"        name: web", "        name: app"}, container + "name; restarts"},
		"a sidecar":                             {[]string{"      volumes:", "      - image: proxy\n        name: proxy\n      volumes:"}, "hunk spec.template.spec.containers[proxy].image; image proxy (new); restarts"},
		"scaling restarts nothing":              {[]string{"replicas: 2", "replicas: 3"}, "hunk spec.replicas"},
		"a paused workload waits":               {[]string{"  replicas", "  paused: true\n  replicas", "p1", "p2"}, "label version: p1 → p2; hunk spec.paused"},
	} {
		d := Of([]byte(deployment), []byte(edited(deployment, c.edits...)), map[string]string{"web-old": "web-new"})
		var got []string
		for _, fold := range d.Folds {
			got = append(got, fold.String())
		}
		for _, hunk := range d.Hunks {
			got = append(got, "hunk "+hunk.Field)
		}
		for _, image := range d.Images {
			got = append(got, "image "+image.String())
		}
		if d.Restarts {
			got = append(got, "restarts")
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, strings.Join(got, "; "), c.want)
		}
	}
}

func TestOnlyTheSameChangeInTheSamePlaceIsShared(t *testing.T) {
	identity := func(object string, edits ...string) string {
		return Of([]byte(object), []byte(edited(object, edits...)), nil).Hunks[0].Identity
	}
	for name, c := range map[string]struct {
		other, edits []string
		isShared     bool
	}{
		"another app":          {[]string{"name: web", "name: shop", "value: b", "value: c"}, []string{"value: a", "value: z"}, true},
		"another variable":     {[]string{"name: A", "name: C"}, []string{"value: a", "value: z"}, false},
		"another container":    {[]string{"        name: web", "        name: proxy"}, []string{"value: a", "value: z"}, false},
		"another flag's value": {[]string{"--level", "--mode"}, []string{"- info", "- off"}, false},
		"another part of text": {[]string{"in-a-text", "elsewhere"}, []string{"text-1", "text-2"}, false},
	} {
		if got := identity(deployment, c.edits...) == identity(edited(deployment, c.other...), c.edits...); got != c.isShared {
			t.Errorf("%s: shared is %v", name, got)
		}
	}
}

// Whatever the lines are, the hunks must lead from one side to the other, but for lines that a fold names.
func TestNoChangeIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := strings.Split(strings.TrimSuffix(deployment, "\n"), "\n")
	for range 2000 {
		changed := slices.Clone(lines)
		for range 1 + random.IntN(6) {
			at := random.IntN(len(changed))
			odd := []string{"", "- - ", `"`, `"a"b`, ":", "  : x", `""`, lines[at%len(lines)]}[random.IntN(8)]
			changed = slices.Replace(changed, at, at+1, [][]string{nil, {changed[at] + "1"}, {odd, changed[at]}}[random.IntN(3)]...)
		}
		after := strings.Join(changed, "\n") + "\n"
		d := Of([]byte(deployment), []byte(after), nil)
		patched := slices.Clone(lines)
		for _, hunk := range slices.Backward(d.Hunks) {
			var kept []string
			old := 0
			for _, text := range hunk.Lines {
				if text[0] != '+' {
					old++
				}
				if text[0] != '-' {
					kept = append(kept, text[1:])
				}
			}
			patched = slices.Replace(patched, hunk.OldStart-1, hunk.OldStart-1+old, kept...)
		}
		isSameOrFolded := func(got, want string) bool {
			return got == want || slices.ContainsFunc(d.Folds, func(f Fold) bool { return strings.Replace(got, f.Old, f.New, 1) == want })
		}
		if !slices.EqualFunc(patched, changed, isSameOrFolded) {
			t.Fatalf("%s\ngives\n%s", after, fmt.Sprint(d))
		}
	}
}
