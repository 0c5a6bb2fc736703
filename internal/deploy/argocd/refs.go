package argocd

import (
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

func addRef(refs map[string]stated, s stated) *failure {
	if s.Ref == "" {
		return nil
	}
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-"
	if _, isTaken := refs[s.Ref]; isTaken || strings.Trim(strings.ToLower(s.Ref), allowed) != "" {
		return failureAt(s.field.Path.Key("ref"), "%s: the ref %q must be unique, and takes only letters, digits, _ and -", s.field.Path, s.Ref)
	}
	refs[s.Ref] = s
	return nil
}

func checkRefs(sources []stated, refs map[string]stated) *failure {
	for _, s := range sources {
		if f := checkRefsOf(s, refs); f != nil {
			return f
		}
	}
	return nil
}

// checkRefsOf follows https://github.com/argoproj/argo-cd/blob/v3.4.3/reposerver/repository/repository.go.
func checkRefsOf(s stated, refs map[string]stated) *failure {
	// Beside a single source, a path may start with a build variable.
	if !s.field.Path.Under("spec", "sources") {
		return nil
	}
	for _, file := range s.field.Select("helm.valueFiles[]") {
		first, _, _ := strings.Cut(file.Text(), "/")
		name, isRef := strings.CutPrefix(first, "$")
		switch ref, isKnown := refs[name]; {
		case !isRef:
		case !isKnown:
			return failureAt(file.Path, "%s: no source has the ref %q%s", file.Path, name, suggest.Hint(name, slices.Sorted(maps.Keys(refs))))
		case ref.Chart != "":
			return failureAt(file.Path, "%s: the ref %q is a chart, which Argo CD takes no files from", file.Path, name)
		case ref.tree.Revision != s.tree.Revision && fetch.ArgoCDRepositoryKey(ref.RepoURL) == fetch.ArgoCDRepositoryKey(s.RepoURL):
			return failureAt(file.Path, "%s: Argo CD takes no values from another revision of the chart's own repository", file.Path)
		}
	}
	return nil
}
