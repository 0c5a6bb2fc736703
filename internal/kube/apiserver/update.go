package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
)

// updater predicts the updates of one kind.
type updater struct {
	kind     kschema.GroupVersionKind
	shape    *schema.Shape
	resource storage
	owners   func() (fieldOwners, error)
	// hasConversionWebhook says that an object of another version may look quite different in this one.
	hasConversionWebhook bool
}

func newUpdater(kind kschema.GroupVersionKind, shape *schema.Shape, resource storage) *updater {
	return &updater{kind: kind, shape: shape, resource: resource, owners: sync.OnceValues(func() (fieldOwners, error) { return newFieldOwners(kind, shape) })}
}

var (
	errNeedsWebhook = errors.New("the old object has another version, which only the CRD's webhook can convert")
	errUnmergeable  = errors.New("the object does not fit its schema well enough to be merged")
)

// judge returns an error if the request cannot be judged as an update. Its text holds no value of either object.
func (u *updater) judge(request Request) (Verdict, error) {
	namespace := ""
	if u.resource.strategy().NamespaceScoped() {
		namespace = cmp.Or(namespaceOf(request.Object), request.Namespace, metav1.NamespaceDefault)
	}
	if u.hasConversionWebhook && kindOf(request.Old) != u.kind {
		return Verdict{}, errNeedsWebhook
	}
	sent := addressed(request.Object, u.kind, namespace)
	if _, err := u.resource.read(sent); err != nil {
		return Verdict{}, errUnmergeable
	}
	old, err := u.readOld(request.Old, sent, namespace)
	if err != nil {
		return Verdict{}, err
	}
	if request.KeepLive != nil {
		request.KeepLive(sent, old.stored[0])
	}
	one := &update{updater: u, request: request, sent: sent, old: old, namespace: namespace}
	if request.Strategy != deploy.UnknownStrategy {
		return one.by(request.Strategy)
	}
	client, clientErr := one.by(deploy.ClientSide)
	server, serverErr := one.by(deploy.ServerSide)
	return eitherWay(client, server), cmp.Or(clientErr, serverErr)
}

// eitherWay is sure of a refusal only if both ways refuse the object, even for different reasons.
func eitherWay(client, server Verdict) Verdict {
	isCertain := client.IsRefused() && server.IsRefused()
	v := client
	if v.Refusals = nil; client.IsRefused() && !server.IsRefused() {
		v.Stored = server.Stored
	}
	add := func(way deploy.Strategy, own, other []Refusal) {
		for _, r := range own {
			switch {
			case !refusesAt(other, r):
				r.Only = way
			case way == deploy.ServerSide:
				continue
			}
			r.Doubtful = r.Doubtful || !isCertain
			v.Refusals = append(v.Refusals, r)
		}
	}
	add(deploy.ClientSide, client.Refusals, server.Refusals)
	add(deploy.ServerSide, server.Refusals, client.Refusals)
	return v
}

func refusesAt(refusals []Refusal, r Refusal) bool {
	return slices.ContainsFunc(refusals, func(other Refusal) bool { return slices.Equal(other.Path, r.Path) })
}

// update is one request that meets an old object.
type update struct {
	*updater
	request   Request
	sent      map[string]any
	old       oldObject
	namespace string
}

const unknownOwners = "the live object does not show who owns its fields; get it with --show-managed-fields"

// by judges the likeliest state of the old object, and doubts each refusal that another possible state escapes.
func (u *update) by(way deploy.Strategy) (Verdict, error) {
	if refusals := u.refusedUnmerged(way); len(refusals) > 0 {
		return Verdict{Refusals: refusals, Old: u.old.stored[0]}, nil
	}
	claims := u.old.claims(way, u.request.MayBeForeign)
	v, err := u.attempt(way, u.old.stored[0], claims[0])
	for i, stored := range u.old.stored {
		for j, claim := range claims {
			if i+j == 0 || !v.IsRefused() {
				continue
			}
			other, _ := u.attempt(way, stored, claim) // What cannot be merged confirms nothing.
			because := ""
			if j > 0 && u.old.isLive && len(u.old.owners) == 0 {
				because = unknownOwners
			}
			doubtOthers(v.Refusals, other.Refusals, because)
		}
	}
	if way == deploy.ServerSide && len(v.Refusals) == 0 && len(claims) > 1 && u.old.showsNoApplier() {
		// The apply removes any field that the applier turns out to own.
		other, _ := u.attempt(way, u.old.stored[0], claims[1])
		v.Refusals = other.Refusals
		doubtOthers(v.Refusals, nil, unknownOwners)
	}
	return v, err
}

// refusedUnmerged returns what a server-side apply refuses before it merges.
func (u *update) refusedUnmerged(way deploy.Strategy) []Refusal {
	if way != deploy.ServerSide {
		return nil
	}
	var refusals []Refusal
	if _, isCustom := u.resource.(customStorage); !isCustom {
		refusals, _ = findMalformed(u.shape, u.request.Object)
	}
	if metadata, _ := u.request.Object["metadata"].(map[string]any); metadata["managedFields"] != nil && !isZero(metadata["managedFields"]) {
		refusals = append(refusals, objections{onCreate: field.ErrorList{statedManagedFields()}}.refusals(u.request.Object, u.kind)...)
	}
	return refusals
}

func (u *update) attempt(way deploy.Strategy, old, claim map[string]any) (Verdict, error) {
	merged, err := u.merge(way, old, claim)
	switch {
	case err != nil && way == deploy.ClientSide && u.kind.Kind != "Secret":
		return Verdict{Old: old, Refusals: []Refusal{{Message: fmt.Sprintf("the patch cannot be made: %.200v", err), Conflict: &Conflict{Cause: Merged}}}}, nil
	case err != nil:
		return Verdict{}, errUnmergeable
	}
	stored, invalid, err := u.validate(way, merged, old)
	if err != nil {
		return Verdict{}, errUnmergeable
	}
	refusals := u.explain(way, invalid, old, stored)
	if len(refusals) > 0 && u.request.Mutate != nil {
		refusals = u.onceMutated(way, merged, old, refusals)
	}
	return Verdict{Refusals: refusals, Old: old, Stored: stored}, nil
}

func (u *update) merge(way deploy.Strategy, old, claim map[string]any) (map[string]any, error) {
	switch way {
	case deploy.Replace:
		return u.sent, nil
	case deploy.ClientSide:
		return patched(u.resource.patchStrategies(), claim, u.sent, old)
	}
	fields, err := u.owners()
	if err != nil {
		return nil, err
	}
	if claim == nil {
		return fields.merge(old, u.old.owners, applierOf(u.old.owners), u.sent)
	}
	owners, err := fields.ofApplied(claim)
	if err != nil {
		return nil, err
	}
	return fields.merge(old, owners, argoCDManager, u.sent)
}

// validate does what the server's generic store does with an update between decoding and writing.
func (u *update) validate(way deploy.Strategy, merged, stored map[string]any) (after map[string]any, invalid field.ErrorList, err error) {
	read := u.resource.read
	if way == deploy.ServerSide {
		read = u.resource.readApplied
	}
	object, objectErr := read(merged)
	old, oldErr := u.resource.read(stored)
	strategy, canUpdate := u.resource.strategy().(rest.RESTUpdateStrategy)
	if objectErr != nil || oldErr != nil || !canUpdate {
		return nil, nil, errUnmergeable
	}
	metadata, _ := meta.Accessor(object) // Every stored kind has metadata.
	had, _ := meta.Accessor(old)
	metadata.SetUID(had.GetUID())
	metadata.SetGeneration(had.GetGeneration())
	metadata.SetCreationTimestamp(had.GetCreationTimestamp())
	metadata.SetDeletionTimestamp(had.GetDeletionTimestamp())
	metadata.SetDeletionGracePeriodSeconds(had.GetDeletionGracePeriodSeconds())
	metadata.SetResourceVersion("1")
	had.SetResourceVersion("1")

	ctx := requestContext("update", u.kind, u.namespace)
	if invalid = beginUpdate(object, old); len(invalid) == 0 {
		strategy.PrepareForUpdate(ctx, object, old)
		invalid = rest.ValidateUpdate(ctx, object, old, strategy)
	}
	if len(invalid) == 0 {
		strategy.Canonicalize(object)
	}
	metadata.SetResourceVersion("")
	after, err = u.resource.readBack(object)
	return after, invalid[:min(len(invalid), mostErrors)], err
}
