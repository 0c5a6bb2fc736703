package conformance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// tool is the program under test with some settings.
type tool []string

func (p tool) with(flags ...string) tool { return slices.Concat(p, flags) }

// serverRules leaves out the rules whose errors and edits an API server alone cannot confirm.
func (p tool) serverRules() tool { return p.with("--only", "server/*,repair/*") }

// applying states the way of applying.
func (p tool) applying(mode testcluster.Mode) tool { return p.with("--apply", strategy(mode)) }

// strategy returns the value of the setting apply.
func strategy(mode testcluster.Mode) string { return strings.TrimSuffix(string(mode), "-side") }

func (p tool) filter(text string) call { return call{args: p, stdin: text} }

// fix returns the objects that fix leaves in a file.
func (p tool) fix(t *testing.T, in sample) []object.Object {
	path := filepath.Join(testenv.Tree{"source.yaml": in.text}.Write(t), "source.yaml")
	call{args: slices.Concat([]string{"fix", path}, p)}.succeed(t)
	return object.Parse(t, textOf(t, path))
}

// kpt returns the objects that kpt would write back, having sent them with their place in the source.
func (p tool) kpt(t *testing.T, in sample) []object.Object {
	annotations := manifest.Keys("metadata", "annotations")
	file, index := annotations.Key("internal.config.kubernetes.io/path"), annotations.Key("internal.config.kubernetes.io/index")
	var items []any
	for i, o := range in.objects {
		items = append(items, map[string]any(o.With(object.Edit{Path: file, Value: "source.yaml"}, object.Edit{Path: index, Value: fmt.Sprint(i)})))
	}
	list := object.Object{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items}
	saved := object.Parse(t, p.filter(list.YAML()).succeed(t).stdout)
	for i, o := range saved {
		saved[i] = o.With(object.Remove(file), object.Remove(index))
		if saved[i].In(annotations).Len() == 0 && counterpart(saved, i, in.objects).In(annotations).Map() == nil {
			saved[i] = saved[i].With(object.Remove(annotations))
		}
	}
	return saved
}

// counterpart finds objects[i] among others, which are the same objects before or after an edit.
// It is nil for an object that was dropped. Namesakes pair up in order, since one may have been moved.
func counterpart(objects []object.Object, i int, others []object.Object) object.Object {
	o := objects[i]
	namesakes := func(all []object.Object) []object.Object {
		return slices.DeleteFunc(slices.Clone(all), func(other object.Object) bool {
			return other.GroupVersionKind() != o.GroupVersionKind() || other.Name() != o.Name()
		})
	}
	candidates := namesakes(others)
	if len(candidates) == len(namesakes(objects)) {
		return candidates[len(namesakes(objects[:i]))]
	}
	if at := slices.IndexFunc(candidates, func(other object.Object) bool { return other.Namespace() == o.Namespace() }); at >= 0 {
		return candidates[at]
	}
	return nil
}

// record is a finding of check --output json.
type record struct {
	Rule, Severity, Field, Change, Message string
	Object                                 struct{ Kind, Name string }
}

type records []record

// edits returns the records of the changes that the program makes.
func (p tool) edits(t *testing.T, text string) records {
	return p.records(t, text).where(func(r record) bool { return r.Change != "" })
}

func (p tool) records(t *testing.T, text string) records {
	got := call{args: slices.Concat([]string{"check", "-", "--normalized", "--output", "json"}, p), stdin: text}.run(t)
	var report struct{ Apps []struct{ Findings records } }
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || len(report.Apps) != 1 {
		t.Fatalf("check gave exit %d and no report (%v): %s", got.code, err, got.stderr)
	}
	return report.Apps[0].Findings
}

func (all records) where(keep func(record) bool) records {
	return slices.DeleteFunc(slices.Clone(all), func(r record) bool { return !keep(r) })
}

func (all records) of(o object.Object) records {
	return all.where(func(r record) bool { return r.Object.Kind == o.Kind() && r.Object.Name == o.Name() })
}

func (all records) by(rules []string) records {
	return all.where(func(r record) bool { return slices.Contains(rules, r.Rule) })
}

func (all records) warnings() records {
	return all.where(func(r record) bool { return r.Severity == "warning" })
}

// touch reports whether a record is at the path, above it or below it.
func (all records) touch(path manifest.Path) bool {
	at := path.String()
	return slices.ContainsFunc(all, func(r record) bool { return isWithin(at, r.Field) || isWithin(r.Field, at) })
}

// outside returns the differences that no record touches.
func (all records) outside(differences []object.Difference) []object.Difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d object.Difference) bool { return all.touch(d.Want.Path) })
}

func isWithin(path, parent string) bool {
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
