package apiserver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Conflict says how the old object causes a [Refusal].
type Conflict struct {
	Cause ConflictCause
	// Old and New spell the values at the refusal's path, for a message. Both are "" where they are equal or a Secret's.
	Old, New string
}

// ConflictCause is the kind of a [Conflict].
type ConflictCause uint8

const (
	// Changed means that the new value is valid, but may not follow the old one.
	Changed ConflictCause = iota
	// Merged means that the request and what remains of the old object do not go together.
	Merged
	// StillStored means that a CRD gives up a version in which objects may be stored.
	StillStored
)

// maxTrials bounds the validations that are spent on finding the fields to blame in one update.
const maxTrials = 100

// explain turns the errors of an update into refusals that point into the request.
func (u *update) explain(strategy deploy.Strategy, invalid field.ErrorList, old, stored map[string]any) []Refusal {
	if len(invalid) == 0 {
		return nil
	}
	ofRequest, ofMerged := u.refusedAsNew(strategy, u.sent), u.refusedAsNew(strategy, stored)
	search := blame{update: u, strategy: strategy, old: old, stored: stored, trials: maxTrials}
	var refusals []Refusal
	for _, one := range invalid {
		found := refusalsOf(stored, u.kind, one)
		if len(found) == 0 {
			continue
		}
		inMerged := found[0]
		path := inMerged.Path
		r := Refusal{Path: u.inRequest(path, stored), Message: inMerged.Message, field: one.Field, errorType: one.Type}
		switch {
		case path.Under("status", "storedVersions") && path.Last().IsIndex:
			r.Path = manifest.Keys("spec", "versions")
			r.Conflict = &Conflict{Cause: StillStored}
			r.Message = fmt.Sprintf("lacks %v, in which objects may be stored: a version in status.storedVersions must stay", one.BadValue)
		case slices.ContainsFunc(ofRequest, r.isSameAs): // The old object has no part in it.
		case slices.ContainsFunc(ofMerged, inMerged.isSameAs):
			r.Conflict = u.conflict(Merged, path, old, stored)
		default:
			path = search.find(path, one)
			r.Path = u.inRequest(path, stored)
			r.Conflict = u.conflict(Changed, path, old, stored)
			r.errorType = "" // It is the change that is refused, and not the value.
			r.Message = withoutValues(one)
		}
		refusals = append(refusals, r)
	}
	slices.SortStableFunc(refusals, func(a, b Refusal) int { return schema.ComparePaths(a.Path, b.Path) })
	return slices.CompactFunc(refusals, Refusal.isSameAs)
}

// withoutValues leaves out the value and the diff that the server adds, since the conflict has the ones that matter.
func withoutValues(invalid *field.Error) string {
	detail, _, _ := strings.Cut(invalid.Detail, "\n")
	if detail == "" {
		return invalid.Type.String()
	}
	return detail
}

func (u *update) refusedAsNew(strategy deploy.Strategy, object map[string]any) []Refusal {
	decoded, err := u.storage.read(object, strategy)
	if err != nil {
		return nil
	}
	return validateCreate(u.storage.restStrategy(), u.kind, decoded, u.namespace).refusals(object, u.kind)
}

func (u *update) conflict(cause ConflictCause, path manifest.Path, old, stored map[string]any) *Conflict {
	before, _ := path.In(old)
	after, _ := path.In(stored)
	isSecret := redact.IsSecret(u.kind.GroupKind(), nil) && !redact.IsPublic(path.Steps())
	if isSecret || len(path) == 0 || reflect.DeepEqual(before, after) {
		return &Conflict{Cause: cause}
	}
	return &Conflict{Cause: cause, Old: spell(before), New: spell(after)}
}

func spell(value any) string {
	const longest = 120
	switch value {
	case nil:
		return "nothing"
	case generatedIPv4, generatedIPv6, generatedVolume, generatedUID, int64(generatedHealthCheckPort):
		return "a value that the cluster chose"
	}
	shown := redact.Object{}.Field(nil, value)
	return redact.Shorten(strings.ReplaceAll(manifest.Inline(shown), generatedUID, "(uid)"), longest)
}

// inRequest finds a path of the merged object in the request, whose keyed lists may have other positions.
func (u *update) inRequest(path manifest.Path, stored map[string]any) manifest.Path {
	if path.Under("spec", "clusterIPs") && u.kind.Kind == "Service" {
		if _, isStated := path[:2].In(u.sent); !isStated {
			return manifest.Keys("spec", "clusterIP")
		}
	}
	if len(path) == 2 && path.Under("data") && u.kind.Kind == "Secret" {
		path, _ = inSecretData(u.sent, path[1].Key, field.Error{})
		return path
	}
	found, shape := slices.Clone(path), u.shape
	for i, step := range path {
		if shape == nil {
			break
		}
		if !step.IsIndex {
			shape = shape.Child(step.Key)
			continue
		}
		if len(shape.Keys) > 0 {
			item, _ := path[:i+1].In(stored)
			list, _ := found[:i].In(u.sent)
			items, _ := list.([]any)
			found[i].Index = slices.IndexFunc(items, func(stated any) bool { return hasKeysOf(stated, item, shape.Keys) })
			if found[i].Index < 0 {
				return found[:i]
			}
		}
		shape = shape.Element
	}
	return found
}

// hasKeysOf reports whether two list items have the same keys. A key that is left out is assumed to have been defaulted.
func hasKeysOf(stated, item any, keys []schema.ListKey) bool {
	return !slices.ContainsFunc(keys, func(key schema.ListKey) bool {
		own, isStated := manifest.Keys(key.Name).In(stated)
		other, _ := manifest.Keys(key.Name).In(item)
		return isStated && !reflect.DeepEqual(own, other)
	})
}

// blame finds the field behind an error that names only the spec, by making one change at a time.
type blame struct {
	*update
	strategy    deploy.Strategy
	old, stored map[string]any
	trials      int
}

// find starts further up if the server names a field that neither object has, as it does with a misspelled or inlined one.
func (b *blame) find(named manifest.Path, invalid *field.Error) manifest.Path {
	start := named
	for ; len(start) > 0; start = start[:len(start)-1] {
		_, wasSet := start.In(b.old)
		if _, isSet := start.In(b.stored); wasSet || isSet {
			break
		}
	}
	if found := b.narrow(start, invalid); len(found) > len(start) {
		return found
	}
	return named
}

func (b *blame) narrow(path manifest.Path, invalid *field.Error) manifest.Path {
	before, _ := path.In(b.old)
	after, _ := path.In(b.stored)
	for _, child := range sharedChildren(path, before, after) {
		was, _ := child.In(b.old)
		now, isSet := child.In(b.stored)
		if b.trials == 0 || reflect.DeepEqual(was, now) {
			continue
		}
		b.trials--
		change := Edit{Cause: Rewritten, Path: child, Value: now}
		if !isSet {
			change.Cause = Pruned
		}
		_, again, _ := b.validate(b.strategy, edited(b.old, []Edit{change}), b.old)
		isSame := func(e *field.Error) bool {
			return e.Field == invalid.Field && withoutValues(e) == withoutValues(invalid)
		}
		if slices.ContainsFunc(again, isSame) {
			return b.narrow(child, invalid)
		}
	}
	return path
}

// sharedChildren returns the paths below two maps, or below two lists of one length.
func sharedChildren(path manifest.Path, before, after any) []manifest.Path {
	var children []manifest.Path
	switch was := before.(type) {
	case map[string]any:
		if now, isMap := after.(map[string]any); isMap {
			both := maps.Clone(was)
			maps.Copy(both, now)
			for _, key := range slices.Sorted(maps.Keys(both)) {
				children = append(children, path.Key(key))
			}
		}
	case []any:
		if now, _ := after.([]any); len(now) == len(was) {
			for i := range was {
				children = append(children, path.Index(i))
			}
		}
	}
	return children
}
