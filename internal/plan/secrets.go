package plan

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/argoapi"
	"github.com/preadmit/preadmit/internal/discover/argocd"
	"github.com/preadmit/preadmit/internal/manifest"
)

// An Application's values are where its app's Secrets come from, so its diff is masked too.

// definer is an Application or ApplicationSet, in any revision.
type definer struct{ kind, name string }

func definerOf(o *manifest.Object) definer { return definer{o.Kind().Kind, o.Name()} }

// findDescendants returns the apps of both revisions that each definer leads to.
func (c *comparison) findDescendants() map[definer][]*argocd.App {
	found := map[definer][]*argocd.App{}
	for _, a := range slices.Concat(c.before.Apps, c.after.Apps) {
		for above, depth := a, 0; above.Definition != nil && depth <= argocd.MaxDepth; above, depth = above.Owner, depth+1 {
			found[definerOf(above.Object)] = append(found[definerOf(above.Object)], a)
		}
	}
	return found
}

// valueMasker hides whole values, since hiding a part would show what that part is.
type valueMasker struct {
	secrets []string
	// isBlind says that an app was not rendered, so that any text may end in a Secret.
	isBlind bool
	// old has the values that were hidden in the base. It is complete once marksChanges is set.
	old          map[string]bool
	marksChanges bool
}

// maskValues changes two revisions of a definer.
func maskValues(before, after map[string]any, apps []*argocd.App) {
	m := &valueMasker{isBlind: len(apps) == 0, old: map[string]bool{}}
	for _, a := range apps {
		m.isBlind = m.isBlind || a.IsSkipped || len(a.Failures) > 0
		for _, o := range a.Objects() {
			// A cluster's name and address are in every Application that goes there.
			if o.Kind().Kind == "Secret" && o.Get("metadata", "labels", argoapi.SecretTypeLabel).Text() != "cluster" {
				m.add(o)
			}
		}
	}
	m.mask(before, "", false)
	m.marksChanges = before != nil
	m.mask(after, "", false)
}

func (m *valueMasker) add(secret *manifest.Object) {
	for _, value := range secret.Get("stringData").TextMap() {
		m.secrets = append(m.secrets, strings.TrimSpace(value))
	}
	for _, encoded := range secret.Get("data").TextMap() {
		value, _ := base64.StdEncoding.DecodeString(encoded)
		m.secrets = append(m.secrets, encoded, strings.TrimSpace(string(value)))
	}
}

// carriers are the fields of a spec that hand values to a chart, a plugin or a template.
var carriers = []string{"values", "valuesObject", "parameters", "env", "extVars", "tlas", "patch", "elements", "elementsYaml", "templatePatch"}

func (m *valueMasker) mask(value any, key string, isCarried bool) any {
	switch v := value.(type) {
	case map[string]any:
		name, _ := v["name"].(string)
		isParameter := isCarried && (v["value"] != nil || v["string"] != nil) && name != ""
		for key, field := range v {
			switch {
			case !isParameter:
				v[key] = m.mask(field, key, isCarried || slices.Contains(carriers, key))
			case key != "name":
				v[key] = m.mask(field, name, true)
			}
		}
	case []any:
		for i, item := range v {
			v[i] = m.mask(item, key, isCarried)
		}
	case string:
		isYAML := slices.Contains(carriers, key)
		switch {
		case !isCarried:
		case !isYAML && m.isSecret(key, v):
			return m.hide(v)
		case isYAML || strings.Contains(v, "\n"):
			return m.maskLines(v)
		}
	case int64, float64:
		if text := fmt.Sprint(v); isCarried && len(text) >= shortestSecret && m.isSecret(key, text) {
			return m.hide(text)
		}
	}
	return value
}

var yamlLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*(?:- )?(?:"?([\w./-]+)"?:(?: +|$))?)(.*)$`)
})

// maskLines is for YAML as text, which templates may keep from parsing.
func (m *valueMasker) maskLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		parts := yamlLine().FindStringSubmatch(line)
		key, value := parts[2], strings.TrimSpace(parts[3])
		if strings.Trim(value, "|>+-") == "" {
			continue
		}
		pieces := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`"'{}[],#`, r) })
		if slices.ContainsFunc(pieces, func(piece string) bool {
			if inner, rest, isEntry := strings.Cut(piece, ": "); isEntry && m.isSecret(strings.TrimSpace(inner), rest) {
				return true
			}
			return m.isSecret(key, piece)
		}) {
			lines[i] = parts[1] + m.hide(value)
		}
	}
	return strings.Join(lines, "\n")
}

const shortestSecret = 4

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(password|passwd|token|(api|private|secret|access)[_-]?key)$`)
})

func (m *valueMasker) isSecret(key, text string) bool {
	if text = strings.TrimSpace(text); text == "" || text == "true" || text == "false" {
		return false
	}
	if secretName().MatchString(key) || (m.isBlind && len(text) >= shortestSecret) {
		return true
	}
	// A chart may build a Secret's value around a value, as in a URL, or take it out of one.
	return slices.ContainsFunc(m.secrets, func(secret string) bool {
		return secret == text || (len(text) >= shortestSecret && strings.Contains(secret, text)) ||
			(len(secret) >= shortestSecret && strings.Contains(text, secret))
	})
}

func (m *valueMasker) hide(text string) string {
	if m.marksChanges && !m.old[text] {
		return manifest.MaskedChange
	}
	m.old[text] = true
	return manifest.Masked
}
