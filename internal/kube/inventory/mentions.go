package inventory

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// IsMentioned reports whether the target's name appears somewhere that [ReferencesOf] does not read: in a custom resource, or in an
// annotation, flag or variable about Secrets or ConfigMaps. Something may then be using the target.
// The first call reads every object, so call it only when you are about to report a finding.
func (x Inventory) IsMentioned(t Target) bool {
	return Memo(x, "mentions", func() mentions {
		all := mentions{}
		for o := range x.All() {
			all.addObject(o)
		}
		return all
	})[mention{t.Name, t.Kind == ServiceAccount}]
}

type mentions map[mention]bool

type mention struct {
	name string
	// isAccount marks a ServiceAccount, since one often has the same name as a Service or Secret.
	isAccount bool
}

var (
	// plainKinds never name another object.
	plainKinds = []schema.GroupKind{ConfigMap, Secret, Service, {Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}}
	aboutData  = regexp.MustCompile(`(?i)secret|config.?map|cert`)
)

func (m mentions) addObject(o *manifest.Object) {
	switch kind := o.Kind().GroupKind(); {
	case slices.Contains(plainKinds, kind):
		return
	case IsWorkload(o):
		m.addPod(o)
	case !slices.Contains(ReferrerKinds, kind):
		m.addBelow(o.Get(), SecretMadeBy(o).Name, false)
	}
	for key, value := range o.Get("metadata", "annotations").TextMap() {
		m.addSetting(key, value)
	}
}

func (m mentions) addPod(workload *manifest.Object) {
	for _, container := range ContainersOf(workload) {
		for _, argument := range container.Select("command[]", "args[]") {
			flag, value, _ := strings.Cut(argument.Text(), "=")
			m.addSetting(flag, value)
		}
		for _, entry := range container.Select("env[]") {
			m.addSetting(entry.Get("name").Text(), entry.Get("value").Text())
		}
	}
	for _, name := range PodTemplateOf(workload).Select("spec.volumes[].csi.nodePublishSecretRef.name") {
		m.add(name.Text(), false)
	}
}

// add takes a name with or without its namespace.
func (m mentions) add(text string, isAccount bool) {
	m[mention{text[strings.IndexByte(text, '/')+1:], isAccount}] = true
}

func (m mentions) addSetting(key, value string) {
	if aboutData.MatchString(key) {
		m.add(value, false)
	}
}

// addBelow skips labels, whose values often repeat the name of an object without meaning it.
func (m mentions) addBelow(at manifest.Field, except string, isAccount bool) {
	if slices.Contains([]string{"metadata", "labels", "matchLabels", "selector"}, at.Key()) {
		return
	}
	isAccount = isAccount || strings.Contains(strings.ToLower(at.Key()), "serviceaccount")
	if text := at.Text(); text != "" && text != except {
		// A key such as serviceAccountSecretRef may lead to either.
		m.add(text, false)
		m.add(text, isAccount)
	}
	for _, child := range append(at.Entries(), at.Items()...) {
		m.addBelow(child, except, isAccount)
	}
}
