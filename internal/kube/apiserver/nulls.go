package apiserver

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// judgeCreate judges an object with nulls twice, since a client-side apply drops them and a server-side apply sends them.
// See pruneNullsFromMap in https://github.com/kubernetes/kubectl/blob/v0.34.3/pkg/cmd/apply/apply.go.
func (k *Kind) judgeCreate(request Request) Verdict {
	v := k.judge(request)
	nulls := k.nullsThatMatter(request.Object)
	if len(nulls) == 0 {
		return v
	}
	request.Object = without(request.Object, nulls)
	clientSide := k.judge(request).Refusals
	serverSide := slices.Clone(v.Refusals)
	for i, refusal := range serverSide {
		if !refusesAt(clientSide, refusal) {
			v.Refusals[i].Only = deploy.ServerSide
		}
	}
	for _, refusal := range clientSide {
		if refusesAt(serverSide, refusal) {
			continue
		}
		// A null of the wrong type keeps a CRD's rules from running, so what they refuse shows only here.
		if len(serverSide) == 0 {
			refusal.Only = deploy.ClientSide
		}
		v.Refusals = append(v.Refusals, refusal)
	}
	return v
}

// nullsThatMatter leaves out the fields of Go types, to which a null is the same as no value.
func (k *Kind) nullsThatMatter(object map[string]any) []manifest.Path {
	if !containsNull(object) {
		return nil
	}
	sites := k.Shape.Find(object, func(s *schema.Site) bool {
		return s.Value == nil && s.Shape != nil && !s.Path.Last().IsIndex && (s.Shape.Custom || s.Parent.Type == schema.Map)
	})
	paths := make([]manifest.Path, len(sites))
	for i, site := range sites {
		paths[i] = site.Path
	}
	return paths
}

func containsNull(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, field := range v {
			if containsNull(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, containsNull)
	}
	return value == nil
}
