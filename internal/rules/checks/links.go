package checks

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Link is one row of a table of references: a field that names an object of some kind.
type Link struct {
	// Kind lists the kinds that the row is for. The default is all the rule's.
	Kind string
	// At lists paths from the object's root. Each leads to a name, or to a map with a name and perhaps a namespace, kind and key.
	At string
	// If is as in a [Condition], and starts at such a map.
	If string
	To schema.GroupKind
	// Or is the kind that the map may choose instead, and that is easily confused with To.
	Or schema.GroupKind
	// Name is the map's key for the name, if that is not name. Port is its path to a Service's port.
	Name, Port string
	// Split reads a name that may have its namespace in it. It returns no name for a text that is not a reference.
	Split func(text string) (namespace, name string)
	// IsOptional is for an object that is often made at run time or by hand, so that it is not enough that no app has it.
	IsOptional bool
	// IgnoresKey leaves the key to another rule.
	IgnoresKey bool
	// Then says, as a clause, what happens without the object.
	Then string
}

// LinkRule completes a rule that follows a table of references.
func LinkRule(r rule.Rule, links ...Link) *rule.Rule {
	r.Phase = rule.Judge
	r.Reason += " A reference is reported if the change takes its object away, if the input has a similar name, if plan finds that " +
		"nothing makes the object, or if the object lacks the key or port."
	r.WayOut = cmp.Or(r.WayOut, "Correct the reference, or add what it names.")
	r.Reads = slices.Clone(LookupKinds)
	for _, link := range links {
		r.Reads = append(r.Reads, link.To, link.Or)
	}
	r.Run = func(pass *rule.Pass) { Follow(pass, links...) }
	return &r
}

// Follow checks the references of a table. Each absent object is reported once.
func Follow(pass *rule.Pass, links ...Link) {
	if schedule := pass.Schedule(pass.Object); !schedule.IsApplied || schedule.IsPartial {
		return
	}
	isSaid := map[inventory.Target]bool{}
	for _, link := range links {
		for _, at := range placesOf(pass, pass.Get(), link.Kind, link.At) {
			reference, isOfLink := link.read(pass, at)
			if !isOfLink || isSaid[reference.Target] {
				continue
			}
			if absence := AbsenceOf(pass, reference, link.To, link.Or); absence.Evidence != NoEvidence {
				absence.Report(pass, link.Then)
				isSaid[reference.Target] = true
			} else {
				link.checkContent(pass, reference, at.Get("key"))
			}
		}
	}
}

func (l Link) read(pass *rule.Pass, at manifest.Field) (reference inventory.Reference, isOfLink bool) {
	reference = inventory.Reference{At: at, IsOptional: l.IsOptional, MayBeAbsent: at.Get("optional").IsTrue()}
	if at.Map() != nil {
		reference.At = at.Get(cmp.Or(l.Name, "name"))
	}
	if l.Port != "" {
		reference.Port = fieldAt(at, l.Port)
	}
	kind, stated := l.To, at.Get("kind").Text()
	if stated != "" && stated == l.Or.Kind {
		kind = l.Or
	}
	namespace, name := at.Get("namespace").Text(), reference.At.Text()
	if l.Split != nil {
		var within string
		within, name = l.Split(name)
		namespace = cmp.Or(within, namespace)
	}
	reference.Target = inventory.TargetAt(kind, inventory.Key{Namespace: cmp.Or(namespace, pass.Object.LiveNamespace()), Name: name})
	return reference, name != "" && (stated == "" || stated == kind.Kind) && holds(at, l.If)
}

func (l Link) checkContent(pass *rule.Pass, reference inventory.Reference, key manifest.Field) {
	switch {
	case reference.Kind == inventory.Service:
		CheckPort(pass, reference)
	case (reference.Kind == inventory.Secret || reference.Kind == inventory.ConfigMap) && !reference.MayBeAbsent && !l.IgnoresKey:
		WarnOfMissingKey(pass, reference.Target, key, l.Then)
	}
}

// SplitAtSlash is a [Link.Split] for NAMESPACE/NAME or NAME.
func SplitAtSlash(text string) (namespace, name string) {
	if namespace, name, hasSlash := strings.Cut(text, "/"); hasSlash {
		return strings.TrimPrefix(namespace, "."), name
	}
	return "", text
}
