package objectdiff

import (
	"regexp"
	"slices"
	"strings"
)

// Fold is a changed value that follows from another change, and takes one line in place of a hunk.
type Fold struct {
	Kind FoldKind
	// Key is that of the label or annotation, and "" for a name.
	Key, Old, New string
}

// FoldKind says what is folded.
type FoldKind string

// The kinds. A generated name is that of a ConfigMap or Secret with kustomize's hash, also where it is referred to.
const (
	VersionLabel  FoldKind = "label"
	Checksum      FoldKind = "annotation"
	GeneratedName FoldKind = "name"
)

func (f Fold) String() string {
	old, current := f.Old, f.New
	const enough = 8
	if f.Kind == Checksum && old[:enough] != current[:enough] {
		old, current = old[:enough]+"…", current[:enough]+"…"
	}
	return strings.TrimSpace(string(f.Kind)+" "+f.Key) + ": " + old + " → " + current
}

// ForAnyChart puts a star for the name in a label such as "web-1.2.3", if only the version changes.
func (f Fold) ForAnyChart() Fold {
	old, current := chartVersion.FindStringSubmatch(f.Old), chartVersion.FindStringSubmatch(f.New)
	if f.Kind == VersionLabel && strings.HasSuffix(f.Key, "chart") && old != nil && current != nil && old[1] == current[1] {
		f.Old, f.New = "*-"+old[2], "*-"+current[2]
	}
	return f
}

var (
	chartVersion  = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)$`)
	versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version", "version"}
	checksumKey   = regexp.MustCompile(`(?i)checksum|hash|sha256`)
	checksumValue = regexp.MustCompile(`^[0-9a-f]{32,128}$`)
)

// fold gives each old line that it folds the text of the new one, so that the next comparison finds no change there.
func fold(rows []row, renames map[string]string) (folds []Fold) {
	added := map[string][]*line{}
	for _, r := range rows {
		if r.sign == '+' && r.isScalar() {
			added[r.field()] = append(added[r.field()], r.line)
		}
	}
	for _, r := range rows {
		if r.sign != '-' || !r.isScalar() {
			continue
		}
		// This spares a search through a long list, whose items all have the same fields.
		if renames[r.value] == "" && r.parent.key != "labels" && r.parent.key != "annotations" {
			continue
		}
		field := r.field()
		i := slices.IndexFunc(added[field], func(now *line) bool { return foldKindOf(r.line, now, renames) != "" })
		if i < 0 {
			continue
		}
		now := added[field][i]
		f := Fold{foldKindOf(r.line, now, renames), r.key, r.value, now.value}
		if f.Kind == GeneratedName {
			f.Key = ""
		}
		if !slices.Contains(folds, f) {
			folds = append(folds, f)
		}
		r.text = now.text
		added[field] = slices.Delete(added[field], i, i+1)
	}
	return folds
}

func (l *line) isScalar() bool { return !l.isText && l.key != "" && l.value != "" && !l.opensText() }

// foldKindOf takes two lines of one field, and returns "" if their difference needs a hunk.
func foldKindOf(old, now *line, renames map[string]string) FoldKind {
	// The same value in other quotes has another type.
	if old.value == now.value || old.indent != now.indent {
		return ""
	}
	if renames[old.value] == now.value {
		return GeneratedName
	}
	// A label in a selector or in a claim's template may be immutable, so it keeps its hunk.
	switch strings.TrimPrefix(strings.TrimPrefix(old.parent.field(), "spec.jobTemplate."), "spec.template.") {
	case "metadata.labels":
		if slices.Contains(versionLabels, old.key) {
			return VersionLabel
		}
	case "metadata.annotations":
		if checksumKey.MatchString(old.key) && checksumValue.MatchString(old.value) && checksumValue.MatchString(now.value) {
			return Checksum
		}
	}
	return ""
}
