package fetch

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// references is a repository's branches and tags.
type references struct {
	// commits is keyed by full name, such as refs/heads/main.
	commits       map[string]string
	defaultBranch string
}

// parseReferences reads the output of `git ls-remote --symref` or `git show-ref --dereference`.
func parseReferences(output string) references {
	refs := references{commits: map[string]string{}}
	for line := range strings.Lines(output) {
		switch fields := strings.Fields(line); {
		case len(fields) == 3 && fields[0] == "ref:" && fields[2] == "HEAD":
			refs.defaultBranch = strings.TrimPrefix(fields[1], "refs/heads/")
		case len(fields) == 2 && isCommit(fields[0]):
			// An annotated tag is followed by its commit.
			refs.commits[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return refs
}

// resolve returns the commit of a name, or of the highest tag in a range, or "".
func (r references) resolve(revision string) string {
	if isRange(revision) {
		if tag := r.highestTag(revision, ""); tag != "" {
			return r.commits[tag]
		}
	}
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/", "refs/"} {
		name := prefix + revision
		if commit, found := r.commits[name]; found && !strings.HasPrefix(name, "refs/remotes/") && (prefix != "refs/" || !isHalfName(revision)) {
			return commit
		}
	}
	return ""
}

// isHalfName is true of a name such as tags/v1, which Git takes and Argo CD does not.
// See lsRemote in https://github.com/argoproj/argo-cd/blob/v3.5.1/util/git/client.go.
func isHalfName(revision string) bool {
	return strings.HasPrefix(revision, "tags/") || strings.HasPrefix(revision, "heads/")
}

// highestTag returns the full name of the highest tag in a range, among those with a prefix, or "".
func (r references) highestTag(versionRange, prefix string) string {
	if version, found := highest(versionRange, r.below("refs/tags/"+prefix)); found {
		return "refs/tags/" + prefix + version
	}
	return ""
}

// nameOf returns a reference that points at a commit, or "".
func (r references) nameOf(commit string) (name string) {
	for candidate, target := range r.commits {
		// The server chose the name, and a colon would make a refspec of it.
		if target == commit && strings.HasPrefix(candidate, "refs/") && !strings.ContainsAny(candidate, ":*") {
			name = max(name, candidate)
		}
	}
	return name
}

func (r references) below(prefix string) []string {
	var names []string
	for name := range r.commits {
		if short, isBelow := strings.CutPrefix(name, prefix); isBelow {
			names = append(names, short)
		}
	}
	return names
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func isCommit(revision string) bool { return len(revision) == 40 && isHex(revision) }

func isAbbreviatedCommit(revision string) bool {
	return len(revision) >= 7 && len(revision) < 40 && isHex(revision)
}

// isRange is false for 1.2, which Argo CD takes as a tag's name.
func isRange(revision string) bool {
	if _, err := semver.NewVersion(revision); err == nil {
		return false
	}
	_, err := semver.NewConstraint(revision)
	return err == nil
}

// highest returns the highest of versions within a range, as it is spelled there.
func highest(versionRange string, versions []string) (string, bool) {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return "", false
	}
	var best *semver.Version
	for _, text := range versions {
		version, err := semver.NewVersion(text)
		if err != nil || !constraint.Check(version) {
			continue
		}
		// The spelling breaks a tie between v1.0.0 and 1.0.0, since the order of versions is not fixed.
		if best == nil || version.GreaterThan(best) || (version.Equal(best) && text > best.Original()) {
			best = version
		}
	}
	if best == nil {
		return "", false
	}
	return best.Original(), true
}
