package rbac

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	kubeschema "github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var unservedResource = &rule.Rule{
	ID:      "rbac/resource",
	Summary: "Warns of a role's group or resource that matches no request: a version, a singular, a typo or the wrong group.",
	Reason: "RBAC compares plain strings, and the server admits any. So apps/v1, configmap, pods/logs, or deployments in the core group " +
		"grant nothing, and the program is forbidden at run time. The rule knows the built-in resources and the CRDs of the input. It is " +
		"silent if the role grants what was meant in another entry, and for a group that it does not know.",
	Upstream: rule.KubernetesUpstream,
	Link:     matchingSource,
	WayOut:   "Write the group and the resource as kubectl api-resources prints them, with no version. If nothing needs it, remove it.",
	Phase:    rule.Judge,
	Kinds:    roleKinds,
	Reads:    []schema.GroupKind{kubeschema.CRDKind.GroupKind()},
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("rules").Items() {
			if !reportVersions(pass, entry) {
				reportResources(pass, entry)
			}
		}
	},
}

// withoutVersion returns the group of an apiVersion such as apps/v1 or v1, and any other text as it is.
func withoutVersion(text string) string {
	group, _, hasSlash := strings.Cut(text, "/")
	if !hasSlash && slices.Contains([]string{"v1", "v1beta1"}, text) {
		return ""
	}
	return group
}

// reportVersions returns true if it has reported one, which then explains the entry's resources too.
func reportVersions(pass *rule.Pass, entry manifest.Field) (hasReported bool) {
	for _, at := range entry.Get("apiGroups").Items() {
		group := withoutVersion(at.Text())
		if group == at.Text() {
			continue
		}
		isLacking := func(resource string) bool { return !grants(pass.Object, group, resource) }
		if slices.ContainsFunc(entry.Get("resources").Texts(), isLacking) {
			checks.Report(pass, at, rule.Warning("%q has a version, so it matches no group; write %q", at.Text(), group))
			hasReported = true
		}
	}
	return hasReported
}

func reportResources(pass *rule.Pass, entry manifest.Field) {
	groups := entry.Get("apiGroups").Texts()
	if slices.Contains(groups, "extensions") && servesExtensions(pass.Cluster.KubeVersion) {
		return
	}
	var misplaced []schema.GroupResource
	for _, at := range entry.Get("resources").Items() {
		meant, isFound := meantBy(servedIn(pass), groups, at.Text())
		switch {
		case !isFound || grants(pass.Object, meant.Group, meant.Resource):
		case meant.Resource == at.Text():
			misplaced = append(misplaced, meant)
		case slices.Contains(groups, meant.Group) || slices.Contains(groups, rbacv1.APIGroupAll):
			checks.Report(pass, at, rule.Warning("no resource is called %q, so this grants nothing; write %q", at.Text(), meant.Resource))
		default:
			const message = "no resource is called %q, so this grants nothing; write %q, in the group %q"
			checks.Report(pass, at, rule.Warning(message, at.Text(), meant.Resource, meant.Group), groups...)
		}
	}
	if len(misplaced) > 0 {
		var places []string
		for _, meant := range misplaced {
			places = append(places, fmt.Sprintf("%s (in %q)", meant.Resource, meant.Group))
		}
		finding := rule.Warning("none of these groups has %s, so that is not granted", rule.InWords(places))
		checks.Report(pass, entry.Get("apiGroups"), finding, groups...)
	}
}

func servesExtensions(kubeVersion string) bool {
	parsed, err := version.ParseGeneric(kubeVersion)
	return err == nil && parsed.LessThan(version.MajorMinor(1, 22))
}

// meantBy returns what an entry was meant to grant, if its groups do not have the resource as it is written.
func meantBy(known served, groups []string, written string) (meant schema.GroupResource, isFound bool) {
	name, subresource, hasSubresource := strings.Cut(written, "/")
	has := func(group string) bool { return slices.Contains(known[group], name) }
	switch {
	case name == "pods" && slices.Contains(groups, ""):
		isNear := func(valid string) bool { return inventory.IsTypo(subresource, valid) }
		if i := slices.IndexFunc(podSubresources, isNear); hasSubresource && i >= 0 {
			return schema.GroupResource{Resource: "pods/" + podSubresources[i]}, true
		}
		return meant, false
	case slices.Contains(groups, rbacv1.APIGroupAll) && name == strings.ToLower(name):
		// Some CRD may have any such name.
		return meant, false
	case slices.Contains(groups, rbacv1.APIGroupAll):
		groups = slices.Sorted(maps.Keys(known))
	case len(groups) == 0 || name == rbacv1.ResourceAll || slices.ContainsFunc(groups, has):
		return meant, false
	}
	meant, isFound = findResource(known, groups, name)
	if hasSubresource {
		meant.Resource += "/" + subresource
	}
	return meant, isFound
}

// findResource looks for another spelling in the entry's own groups, and then for the resource in another group.
func findResource(known served, groups []string, name string) (meant schema.GroupResource, isFound bool) {
	_, isElsewhere := known.groupOf(name)
	for _, group := range groups {
		for _, resource := range known[group] {
			// The input may have only some CRDs of a group, so a near name there may be another one.
			if isSpellingOf(name, resource) || (isBuiltin(group) && !isElsewhere && inventory.IsTypo(name, resource)) {
				return schema.GroupResource{Group: group, Resource: resource}, true
			}
		}
	}
	lower := strings.ToLower(name)
	for _, resource := range []string{lower, lower + "s", lower + "es", shortNames[lower]} {
		group, isFound := known.groupOf(resource)
		// A CRD's group has a dot.
		mayHaveIt := func(listed string) bool {
			isSlip := inventory.IsTypo(listed, group) || strings.HasPrefix(group, listed+".")
			return listed == rbacv1.APIGroupAll || (strings.Contains(listed, ".") && !isBuiltin(listed) && !isSlip)
		}
		if isFound && !slices.ContainsFunc(groups, mayHaveIt) {
			return schema.GroupResource{Group: group, Resource: resource}, true
		}
	}
	return meant, false
}

// grants reports whether any entry of a role is about a resource, whatever its verbs.
func grants(role *manifest.Object, group, resource string) bool {
	return slices.ContainsFunc(role.Get("rules").Items(), func(entry manifest.Field) bool {
		return checks.Covers(entry.Get("apiGroups"), group) && checks.Covers(entry.Get("resources"), resource)
	})
}

var unknownVerb = &rule.Rule{
	ID:      "rbac/verb",
	Summary: "Warns of a role's verb that is a misspelling of a real one.",
	Reason: "The server admits any verb, since other authorizers have their own, such as use. But one that is a letter away from a " +
		"real one, has a capital, or is several in one string matches no request. Nor do read, write and edit on a built-in " +
		"resource. The rule is silent if the entry has the verb that was meant too.",
	Upstream: rule.KubernetesUpstream,
	Link:     matchingSource,
	WayOut:   "Write one verb to an item: get, list, watch, create, update, patch, delete or deletecollection.",
	Phase:    rule.Judge,
	Kinds:    roleKinds,
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("rules").Items() {
			listed := entry.Get("verbs")
			for _, at := range listed.Items() {
				meant := verbMeantBy(entry, at.Text())
				if areSeveral := strings.Contains(meant, ","); areSeveral || (meant != "" && !checks.Covers(listed, meant)) {
					checks.Report(pass, at, rule.Warning("no request has the verb %q, so it grants nothing; write [%s]", at.Text(), meant))
				}
			}
		}
	},
}

var (
	verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "impersonate", "escalate", "bind"}
	// everydayVerbs are words of kubectl or of English, with the verb that each needs.
	everydayVerbs = map[string]string{
		"read": "get", "view": "get", "describe": "get", "write": "update", "edit": "patch", "apply": "patch",
	}
)

// verbMeantBy returns "" for a verb that may be right.
func verbMeantBy(entry manifest.Field, written string) string {
	if slices.Contains(verbs, written) {
		return ""
	}
	words := strings.FieldsFunc(written, func(r rune) bool { return r == ',' || r == ' ' })
	if len(words) > 1 && slices.Contains(verbs, words[0]) {
		return strings.Join(words, ", ")
	}
	near := ""
	if i := slices.IndexFunc(verbs, func(verb string) bool { return inventory.IsTypo(written, verb) || isShuffled(written, verb) }); i >= 0 {
		near = verbs[i]
	}
	groups := entry.Get("apiGroups").Texts()
	if len(groups) == 0 || slices.ContainsFunc(groups, func(group string) bool { return !isBuiltin(group) }) {
		return near
	}
	if written == "exec" && slices.Contains(entry.Get("resources").Texts(), "pods/exec") {
		return "create"
	}
	return cmp.Or(near, everydayVerbs[written])
}

// isShuffled finds the slips in get, which is too short for [inventory.IsTypo].
func isShuffled(written, verb string) bool {
	return len(written) == len(verb) && slices.Equal(slices.Sorted(slices.Values([]byte(written))), slices.Sorted(slices.Values([]byte(verb))))
}
