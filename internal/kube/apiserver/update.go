package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/redact"
)

var (
	errNeedsWebhook = errors.New("the old object has another version, which only the CRD's webhook can convert")
	errUnmergeable  = errors.New("the object does not fit its schema well enough to be merged")
)

// judgeUpdate returns an error if the request cannot be judged as an update. The error quotes no value of either object.
func (e *Endpoint) judgeUpdate(request Request) (Verdict, error) {
	namespace := e.namespaceFor(request.Object, request.Namespace)
	if e.hasConversionWebhook && kindOf(request.Old) != e.kind {
		return Verdict{}, errNeedsWebhook
	}
	sent := addressed(request.Object, e.kind, namespace)
	if _, err := e.storage.read(sent, deploy.UnknownStrategy); err != nil {
		return Verdict{}, errUnmergeable
	}
	old, err := e.readOld(request.Old, request.OldStrategy, sent, namespace)
	if err != nil {
		return Verdict{}, err
	}
	if request.IsRepeat && !old.isLive {
		return Verdict{Old: old.stored[0], Stored: old.stored[0]}, nil
	}
	if sent, err = request.KeptLive.Restore(sent, old.stored[0], e.Transplant); err != nil {
		return Verdict{Old: old.stored[0]}, nil //nolint:nilerr // Nothing is sent, which the deployer's own rule reports.
	}
	one := &update{Endpoint: e, request: request, sent: sent, old: old, namespace: namespace}
	if request.Strategy != deploy.UnknownStrategy {
		return one.by(request.Strategy)
	}
	client, clientErr := one.by(deploy.ClientSide)
	server, serverErr := one.by(deploy.ServerSide)
	return eitherStrategy(client, server), cmp.Or(clientErr, serverErr)
}

// namespaceFor returns where an object is stored.
func (e *Endpoint) namespaceFor(object map[string]any, destination string) string {
	if !e.storage.restStrategy().NamespaceScoped() {
		return ""
	}
	return cmp.Or(namespaceOf(object), destination, metav1.NamespaceDefault)
}

// eitherStrategy is sure of a refusal only if both client-side and server-side apply refuse the object, even for different reasons.
func eitherStrategy(client, server Verdict) Verdict {
	isCertain := client.IsRefused() && server.IsRefused()
	v := client
	v.Refusals = nil
	if client.IsRefused() && !server.IsRefused() {
		v.Stored = server.Stored
	}
	add := func(strategy deploy.Strategy, own, other []Refusal) {
		for _, r := range own {
			switch {
			case !refusesAt(other, r):
				r.Only = strategy
			case strategy == deploy.ServerSide:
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
	*Endpoint
	request   Request
	sent      map[string]any
	old       oldObject
	namespace string
}

func (u *update) isCustom() bool {
	_, isCustom := u.storage.(customStorage)
	return isCustom
}

const unknownOwners = "the live object does not show who owns its fields; get it with --show-managed-fields"

// by judges the likeliest state of the old object, and doubts each refusal that another possible state escapes.
func (u *update) by(strategy deploy.Strategy) (Verdict, error) {
	if refusals := u.refusedUnmerged(strategy); len(refusals) > 0 {
		return Verdict{Refusals: refusals, Old: u.old.stored[0]}, nil
	}
	applies := u.earlierApplies(strategy)
	v, err := u.attempt(strategy, u.old.stored[0], applies[0])
	for i, stored := range u.old.stored {
		for j, applied := range applies {
			if i+j == 0 || !v.IsRefused() {
				continue
			}
			other, _ := u.attempt(strategy, stored, applied) // What cannot be merged confirms nothing.
			reason := ""
			if j > 0 && u.old.isLive && len(u.old.owners) == 0 {
				reason = unknownOwners
			}
			doubtOthers(v.Refusals, other.Refusals, reason)
		}
	}
	if strategy == deploy.ServerSide && len(v.Refusals) == 0 && len(applies) > 1 && u.old.showsNoApplier() {
		// The apply removes any field that the applier turns out to own.
		other, _ := u.attempt(strategy, u.old.stored[0], applies[1])
		v.Refusals = other.Refusals
		doubtOthers(v.Refusals, nil, unknownOwners)
	}
	return v, err
}

// refusedUnmerged returns what a server-side apply refuses before it merges.
func (u *update) refusedUnmerged(strategy deploy.Strategy) []Refusal {
	if strategy != deploy.ServerSide {
		return nil
	}
	var refusals []Refusal
	if !u.isCustom() {
		refusals, _ = findMalformed(u.shape, u.sent)
	}
	if stated := rootOf(u.request.Object).Get("metadata", "managedFields"); stated.IsSet() && !isZero(stated.Value) {
		refusals = append(refusals, refusalsOf(u.request.Object, u.kind, statedManagedFields())...)
	}
	return refusals
}

func (u *update) attempt(strategy deploy.Strategy, old, applied map[string]any) (Verdict, error) {
	merged, err := u.merge(strategy, old, applied)
	switch {
	case err != nil && strategy == deploy.ClientSide && !redact.IsSecret(u.kind.GroupKind(), nil): // The error may quote values.
		message := fmt.Sprintf("the patch cannot be made: %.200v", err)
		return Verdict{Old: old, Refusals: []Refusal{{Message: message, Conflict: &Conflict{Cause: Merged}}}}, nil
	case err != nil:
		return Verdict{}, errUnmergeable
	}
	stored, invalid, err := u.validate(strategy, merged, old)
	if err != nil {
		return Verdict{}, errUnmergeable
	}
	refusals := u.explain(strategy, invalid, old, stored)
	if len(refusals) > 0 && u.request.Mutate != nil {
		refusals = u.onceMutated(strategy, merged, old, refusals)
	}
	return Verdict{Refusals: refusals, Old: old, Stored: stored}, nil
}

func (u *update) merge(strategy deploy.Strategy, old, applied map[string]any) (map[string]any, error) {
	switch strategy {
	case deploy.Replace:
		return u.sent, nil
	case deploy.ClientSide:
		return patched(u.storage.patchStrategies(), applied, u.sent, old)
	}
	fields, err := u.owners()
	if err != nil {
		return nil, err
	}
	if applied == nil {
		return fields.merge(old, u.sent, u.old.owners, applierOf(u.old.owners, u.request.FieldManager))
	}
	owners, err := fields.ofApplied(applied, u.request.FieldManager)
	if err != nil {
		return nil, err
	}
	return fields.merge(old, u.sent, owners, u.request.FieldManager)
}

// validate does what the server's generic store does with an update between decoding and writing.
// It returns the object as it would be stored, and the errors that prevent that.
func (u *update) validate(strategy deploy.Strategy, merged, stored map[string]any) (map[string]any, field.ErrorList, error) {
	object, objectErr := u.storage.read(merged, strategy)
	old, oldErr := u.storage.read(stored, deploy.UnknownStrategy)
	updates, canUpdate := u.storage.restStrategy().(rest.RESTUpdateStrategy)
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
	invalid := beginUpdate(object, old)
	if len(invalid) == 0 {
		updates.PrepareForUpdate(ctx, object, old)
		invalid = rest.ValidateUpdate(ctx, object, old, updates)
	}
	if len(invalid) == 0 {
		updates.Canonicalize(object)
	}
	metadata.SetResourceVersion("")
	after, err := u.storage.readBack(object)
	return after, invalid[:min(len(invalid), maxErrors)], err
}
