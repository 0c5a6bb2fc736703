package plan

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/yaml"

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

// valueMasker cannot follow a value through a chart, so it goes by the outcome: a value that
// changes while no Secret does is in none. One that does not change need not be shown.
type valueMasker struct {
	// hasSecrets and changesSecrets are also set if an app was not rendered.
	hasSecrets, changesSecrets bool
	secrets                    map[string]bool
	// old and current have the values of each revision, with their keys and without.
	old, current map[leaf]bool
}

type leaf struct{ key, text string }

// maskValues changes two revisions of a definer.
func (c *comparison) maskValues(before, after map[string]any, of definer) {
	apps := c.descendants()[of]
	m := &valueMasker{hasSecrets: len(apps) == 0, changesSecrets: len(apps) == 0, secrets: map[string]bool{}, old: map[leaf]bool{}, current: map[leaf]bool{}}
	for _, a := range apps {
		secrets, isBlind := secretsOf(a), a.IsSkipped || len(a.Failures) > 0
		m.hasSecrets = m.hasSecrets || isBlind || len(secrets) > 0
		m.changesSecrets = m.changesSecrets || isBlind || (len(secrets) > 0 && (before == nil || after == nil)) ||
			!slices.EqualFunc(secretsOf(c.oldApps[a.Name]), secretsOf(c.newApps[a.Name]), (*manifest.Object).IsCopyOf)
		for _, secret := range secrets {
			m.add(secret)
		}
	}
	for _, side := range []struct {
		object map[string]any
		leaves map[leaf]bool
	}{{before, m.old}, {after, m.current}} {
		m.walk(side.object, "", false, func(l leaf) (string, bool) {
			side.leaves[l], side.leaves[leaf{text: l.text}] = true, true
			return "", false
		})
	}
	m.walk(before, "", false, func(l leaf) (string, bool) { return m.hide(l, m.current, manifest.Masked) })
	mask := manifest.MaskedChange
	if before == nil {
		mask = manifest.Masked
	}
	m.walk(after, "", false, func(l leaf) (string, bool) { return m.hide(l, m.old, mask) })
}

func secretsOf(a *argocd.App) []*manifest.Object {
	if a == nil {
		return nil
	}
	return slices.DeleteFunc(a.Objects(), func(o *manifest.Object) bool { return o.Kind().Kind != "Secret" })
}

func (m *valueMasker) add(secret *manifest.Object) {
	for _, value := range secret.Get("stringData").TextMap() {
		m.secrets[value] = true
	}
	for _, encoded := range secret.Get("data").TextMap() {
		value, _ := base64.StdEncoding.DecodeString(encoded)
		m.secrets[string(value)] = true
	}
}

var namePatterns = sync.OnceValues(func() (secret, harmless *regexp.Regexp) {
	return regexp.MustCompile(`(?i)(pass(word|wd)?|token|(api|private|access)[_-]?key)$`),
		regexp.MustCompile(`(?i)(^|\.)(image|tag|imageTag|repository|registry|digest|version|replicas|replicaCount|cpu|memory)$`)
})

var urlWithPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s:@]*:[^/\s@]+@`) })

// hide returns what stands in for a value, given the values of the other revision.
func (m *valueMasker) hide(l leaf, other map[leaf]bool, mask string) (standIn string, isHidden bool) {
	secretName, harmlessName := namePatterns()
	isSecret := m.secrets[l.text] || secretName.MatchString(l.key) || urlWithPassword().MatchString(l.text)
	switch {
	case other[l]:
		return "…", isSecret || m.hasSecrets
	case isSecret:
		return mask, true
	case harmlessName.MatchString(l.key):
		return "", false
	}
	// A value that only moves, or a line that may hold several, can be in a Secret that stays as it is.
	return mask, m.changesSecrets || (m.hasSecrets && (other[leaf{text: l.text}] || l.key == unparsedLine))
}

// carriers are the fields of a spec that hand values to a chart, a plugin or a template.
var carriers = []string{"values", "valuesObject", "parameters", "env", "extVars", "tlas", "patch", "elements", "elementsYaml", "templatePatch"}

// unparsedLine is the key of a line of YAML that a template keeps from parsing.
const unparsedLine = " "

// walk replaces the values that are carried or named like a secret. YAML in a text becomes its value.
func (m *valueMasker) walk(value any, key string, isCarried bool, replace func(leaf) (string, bool)) any {
	switch v := value.(type) {
	case map[string]any:
		name, _ := v["name"].(string)
		isParameter := isCarried && name != "" && (v["value"] != nil || v["string"] != nil)
		for key, field := range v {
			switch {
			case !isParameter:
				v[key] = m.walk(field, key, isCarried || slices.Contains(carriers, key), replace)
			case key != "name":
				v[key] = m.walk(field, name, true, replace)
			}
		}
	case []any:
		for i, item := range v {
			v[i] = m.walk(item, key, isCarried, replace)
		}
	case string, int64, float64:
		text := fmt.Sprint(v)
		if _, isText := v.(string); isText && slices.Contains(carriers, key) && strings.Contains(text, ":") {
			return m.walkText(text, replace)
		}
		if secretName, _ := namePatterns(); text != "" && (isCarried || secretName.MatchString(key)) {
			if standIn, isHidden := replace(leaf{key, text}); isHidden {
				return standIn
			}
		}
	}
	return value
}

func (m *valueMasker) walkText(text string, replace func(leaf) (string, bool)) any {
	var parsed any
	if err := yaml.Unmarshal([]byte(text), &parsed); err == nil && (manifest.Field{Value: parsed}).Len() > 0 {
		return m.walk(parsed, "", true, replace)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if standIn, isHidden := replace(leaf{unparsedLine, line}); isHidden && line != "" {
			lines[i] = standIn
		}
	}
	return strings.Join(lines, "\n")
}
