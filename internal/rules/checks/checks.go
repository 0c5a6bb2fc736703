// Package checks has the checks and helpers that several groups of rules share. It declares no rule and has no global state.
//
//   - [Conditions] is a table of what an operator asks of one object, and [LinkRule] takes a table of what the object names.
//   - [AbsenceOf] weighs the evidence that a reference leads nowhere.
//   - [Report], [Violations] and [Webhook] record findings.
//   - [MayExist], [KindPair] and [EarlierWithSame] look for other objects, in the input and in the cluster.
//   - [ReportMissingKeys] and [WarnOfMissingKey] check references to the keys of Secrets and ConfigMaps.
//   - [CheckRequests] and [CheckContainer] check what an autoscaler needs of its workload.
//   - [ParseTemplate] reads a Go template without running it.
//
// A helper that looks objects up needs their kinds in the rule's Reads. A value of the wrong type is never reported here, since
// schema validation reports it.
package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The labels with which operators mark what they build.
const (
	InstanceLabel  = "app.kubernetes.io/instance"
	ManagedByLabel = "app.kubernetes.io/managed-by"
)

// KindsOf returns some kinds of one API group.
func KindsOf(group string, names ...string) []schema.GroupKind {
	kinds := make([]schema.GroupKind, len(names))
	for i, name := range names {
		kinds[i] = schema.GroupKind{Group: group, Kind: name}
	}
	return kinds
}

// HostsOverlap reports whether two host names, each of which may start with a *, can mean one host.
func HostsOverlap(a, b string) bool {
	covers := func(pattern, name string) bool {
		suffix, isWildcard := strings.CutPrefix(pattern, "*")
		return isWildcard && strings.HasSuffix(name, suffix)
	}
	return strings.EqualFold(a, b) || covers(a, b) || covers(b, a)
}

// IsV1alpha1 reports whether an object has that version, in which several operators use other fields.
func IsV1alpha1(o *manifest.Object) bool { return o.Kind().Version == "v1alpha1" }

// Report is pass.Report, but stays silent if the field, or a text that the finding depends on, looks like a placeholder such as ${NAME}.
func Report(pass *rule.Pass, at manifest.Field, finding rule.Finding, dependsOn ...string) {
	if !manifest.MayBePlaceholder(at.Text()) && !slices.ContainsFunc(dependsOn, manifest.MayBePlaceholder) {
		pass.Report(at, finding)
	}
}

// TextsBelow returns every key and string at or below the fields, for [Report].
func TextsBelow(fields ...manifest.Field) []string {
	var texts []string
	for _, field := range fields {
		texts = append(texts, field.Key(), field.Text())
		texts = append(texts, TextsBelow(append(field.Entries(), field.Items()...)...)...)
	}
	return texts
}

// TemplateHasPlaceholder is [manifest.MayBePlaceholder] for a Go template, in which {{ is no sign of one.
func TemplateHasPlaceholder(template string) bool {
	return strings.Contains(template, "$$") || manifest.MayBePlaceholder(strings.ReplaceAll(template, "{{", ""))
}

// Texts returns the text of each field.
func Texts(fields []manifest.Field) []string {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = field.Text()
	}
	return texts
}

// Violation is a problem with a field. The caller decides its severity and consequence.
type Violation struct {
	At      manifest.Field
	Message string
}

// Violations collects problems.
type Violations []Violation

// Add appends a violation.
func (v *Violations) Add(at manifest.Field, format string, args ...any) {
	*v = append(*v, Violation{at, fmt.Sprintf(format, args...)})
}

// ReportAll reports each violation at one severity, with the consequence appended to its message.
func ReportAll(pass *rule.Pass, violations Violations, severity func(string, ...any) rule.Finding, consequence string) {
	for _, v := range violations {
		pass.Report(v.At, severity("%s%s", v.Message, consequence))
	}
}

// Covers reports whether a list in a role's entry has a text, or *.
func Covers(list manifest.Field, text string) bool {
	return slices.ContainsFunc(list.Texts(), func(listed string) bool { return listed == text || listed == "*" })
}

// ToleratesUnknown reports whether the settings make an unknown field no error.
func ToleratesUnknown(pass *rule.Pass) bool {
	return pass.Settings.UnknownFields == config.KeepUnknown || pass.Settings.UnknownFields == config.DropUnknown
}
