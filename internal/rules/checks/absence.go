package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Evidence is a reason to think that an object which the input lacks will not be in the cluster either.
type Evidence uint8

// The strongest comes first, and only that one is given.
const (
	// NoEvidence is for an object that is there, or may well be.
	NoEvidence Evidence = iota
	// WasRemoved says that the base revision has the object, and the change takes it away.
	WasRemoved
	// HasLookalike says that the input has a similar name, or this name with a related kind.
	HasLookalike
	// IsUnmade says that plan sees all that goes to the namespace, and nothing there makes the object.
	IsUnmade
)

// Absence is why a reference probably leads nowhere.
type Absence struct {
	Evidence Evidence
	At       manifest.Field
	// cause ends in a clause that the consequence follows.
	cause, wayOut, meant string
}

// Report warns of the absence. The consequence is a clause.
func (a Absence) Report(pass *rule.Pass, consequence string) {
	warning := rule.Warning("%s, %s", a.cause, consequence)
	if a.wayOut != "" {
		warning = warning.WayOut("%s", a.wayOut)
	}
	Report(pass, a.At, warning, a.meant)
}

// LookupKinds are what [AbsenceOf] reads, besides the kinds that it is asked about.
var LookupKinds = slices.Concat(inventory.ReferrerKinds, inventory.ReferredKinds, inventory.MakerKinds, roleKinds)

// Within each of these lists, one kind is often written by mistake for another.
var (
	roleKinds   = []schema.GroupKind{inventory.Role, inventory.ClusterRole}
	scaledKinds = []schema.GroupKind{inventory.Deployment, inventory.StatefulSet, {Group: "argoproj.io", Kind: "Rollout"}}
)

// AbsenceOf judges one reference of the pass's object. related has the kinds that may have been meant in place of the target's.
func AbsenceOf(pass *rule.Pass, reference inventory.Reference, related ...schema.GroupKind) Absence {
	target := reference.Target
	if target.Name == "" || reference.MayBeAbsent || isProvided(pass.Objects, target) || manifest.MayBePlaceholder(target.Namespace) {
		return Absence{}
	}
	absence := removalOf(pass, reference)
	if absence.Evidence == NoEvidence && !Live(pass, target.Kind).MayHave(target) {
		if absence = lookalikeOf(pass, reference, related); absence.Evidence == NoEvidence {
			absence = lackOf(pass, reference)
		}
	}
	absence.At = reference.At
	return absence
}

func isProvided(objects inventory.Inventory, target inventory.Target) bool {
	return objects.MayHave(target) || len(objects.PossibleMakersOf(target)) > 0
}

// MayBeUnseen reports whether an object of the base revision may be missing only because its app was not read this time.
func MayBeUnseen(pass *rule.Pass, old *manifest.Object) bool {
	provider := pass.Base.OwnCopy("", old).App
	return slices.ContainsFunc(pass.Unseen, func(unseen rule.Unseen) bool {
		return unseen.Name == "" && provider != nil && unseen.App == provider.Name
	})
}

// IsHidden reports whether an encrypted manifest, or an app of its namespace that was not read, may have the target.
func IsHidden(pass *rule.Pass, target inventory.Key) bool {
	return slices.ContainsFunc(pass.Unseen, func(unseen rule.Unseen) bool {
		isThere := unseen.Namespace == target.Namespace || unseen.App == target.Namespace
		return isThere && (unseen.Name == "" || unseen.Name == target.Name || strings.HasPrefix(unseen.Name, "ENC["))
	})
}

func removalOf(pass *rule.Pass, reference inventory.Reference) Absence {
	target := reference.Target
	// A binding that outlives its subject, and a volume that nothing mounts, do no harm.
	if pass.Base == nil || isSubject(reference) || (reference.IsOptional && isVolume(reference)) {
		return Absence{}
	}
	before := pass.Base.Objects()
	cause := fmt.Sprintf("the change takes away the %s %q", target.Kind.Kind, target.Name)
	old := before.Find(target)
	if makers := before.PossibleMakersOf(target); old == nil && len(makers) > 0 {
		old = makers[0].Maker
		cause += fmt.Sprintf(", which the %s %q made", old.Kind().Kind, old.Name())
	}
	if old == nil || MayBeUnseen(pass, old) || IsHidden(pass, target.Key) {
		return Absence{}
	}
	return Absence{
		Evidence: WasRemoved, cause: cause + "; once it is gone",
		wayOut: "Keep it, or change this reference too. If it is now made outside this repository, make sure that it is not pruned.",
	}
}

func isSubject(r inventory.Reference) bool { return r.At.Path.Under("subjects") }

func isVolume(r inventory.Reference) bool {
	return slices.ContainsFunc(r.At.Path, func(step manifest.Step) bool { return step.Key == "volumes" })
}

func lookalikeOf(pass *rule.Pass, reference inventory.Reference, related []schema.GroupKind) Absence {
	target := reference.Target
	absent := fmt.Sprintf("the input has no %s %q", target.Kind.Kind, target.Name)
	// Many objects share one issuer or store, so that being in use says nothing against it.
	isFree := func(meant inventory.Target) bool {
		return !slices.Contains(LookupKinds, meant.Kind) || meant.Kind == inventory.PostgresCluster || meant.Kind == inventory.Kafka ||
			!isInUse(pass.Objects, use{meant, purposeOf(pass.Object, reference)})
	}
	for _, siblings := range [][]schema.GroupKind{roleKinds, scaledKinds} {
		if slices.Contains(siblings, target.Kind) {
			related = siblings
		}
	}
	for _, kind := range related {
		other := inventory.TargetAt(kind, inventory.Key{Namespace: homeOf(pass, target), Name: target.Name})
		if found := pass.Objects.Find(other); found != nil && found != pass.Object && isFree(other) {
			cause := fmt.Sprintf("%s, but has one of the kind %s; unless it exists elsewhere", absent, kind.Kind)
			return Absence{Evidence: HasLookalike, cause: cause, wayOut: "Ask for the kind " + kind.Kind + "."}
		}
	}
	for _, name := range pass.Objects.SimilarlyNamed(target) {
		if isFree(inventory.TargetAt(target.Kind, inventory.Key{Namespace: target.Namespace, Name: name})) {
			return Absence{Evidence: HasLookalike, cause: fmt.Sprintf("%s, but has %q; unless it exists elsewhere", absent, name), meant: name}
		}
	}
	return Absence{}
}

// homeOf returns the namespace in which a target would be if its kind had one.
func homeOf(pass *rule.Pass, target inventory.Target) string {
	if target.IsClusterScoped() {
		return pass.Object.LiveNamespace()
	}
	return target.Namespace
}

// purpose is what a reference uses an object for. An object that is used for one purpose may still have been meant for another:
// a ServiceAccount is both run as and bound to a role, and a Service both governs a StatefulSet and gets traffic.
type purpose uint8

const (
	toConsume purpose = iota
	toBind
	toGovern
)

func purposeOf(o *manifest.Object, reference inventory.Reference) purpose {
	switch kind := o.Kind().GroupKind(); {
	case slices.Contains(inventory.BindingKinds, kind):
		return toBind
	case kind == inventory.StatefulSet && reference.Kind == inventory.Service:
		return toGovern
	}
	return toConsume
}

type use struct {
	target  inventory.Target
	purpose purpose
}

// usesIn has every reference among the objects, and says whether any user cannot do without the target.
func usesIn(objects inventory.Inventory) map[use]bool {
	return inventory.Memo(objects, "all references", func() map[use]bool {
		isNeeded := map[use]bool{}
		for _, kind := range inventory.ReferrerKinds {
			for _, o := range objects.OfKind(kind) {
				for _, reference := range inventory.ReferencesOf(o) {
					one := use{reference.Target, purposeOf(o, reference)}
					isNeeded[one] = isNeeded[one] || !reference.IsOptional
				}
			}
		}
		return isNeeded
	})
}

func isInUse(objects inventory.Inventory, wanted use) bool {
	_, isUsed := usesIn(objects)[wanted]
	return isUsed || (wanted.purpose == toConsume && objects.IsMentioned(wanted.target))
}
