package input

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Locator leads from a place in a source's rendered text back to the files that the user edits.
type Locator struct {
	source *Source
	limit  int64
	// templates has the lines of a chart's templates, and written the objects of a kustomization's files by kind.
	templates map[string][]string
	written   map[string][]writtenObject
}

type writtenObject struct {
	*manifest.Object
	isPatch bool
}

// Locator reads files only when it is asked. It is not safe for concurrent use.
func (s *Source) Locator() *Locator {
	return &Locator{source: s, limit: s.Settings().SizeLimit(), templates: map[string][]string{}}
}

// Record returns where the user wrote what o.Records[i] is about, or the nearest place that is sure.
func (l *Locator) Record(ctx context.Context, o *manifest.Object, i int) finding.Position {
	return l.locate(ctx, o, o.Records[i], o.RecordPath(i))
}

// Field is [Locator.Record] for a field that has no record.
func (l *Locator) Field(ctx context.Context, o *manifest.Object, field manifest.Path) finding.Position {
	return l.locate(ctx, o, finding.Record{Object: o.Ref(), Position: o.Position(field)}, field)
}

func (l *Locator) locate(ctx context.Context, o *manifest.Object, record finding.Record, field manifest.Path) finding.Position {
	switch l.source.Kind {
	case render.Chart:
		position, found := l.template(record.Position.Template)
		if found {
			position.Line = lineInTemplate(l.templateLines(position.File), record.Object, field)
		}
		return position
	case render.Kustomization:
		return l.inKustomization(ctx, o, record, field)
	}
	// A line of Jsonnet's output is none of the user's.
	if record.Position.Template != "" && record.Position.File == l.source.Path && l.source.Kind == render.Directory {
		return finding.Position{File: filepath.Join(l.source.Path, record.Position.Template), Line: 1}
	}
	if jsonnet.IsProgram(record.Position.File) {
		return finding.Position{File: record.Position.File, Line: 1}
	}
	return record.Position
}

// Failure returns the file to blame for an error that has no file of its own, or only a place in rendered text.
func (l *Locator) Failure(at finding.Position, message string) finding.Position {
	switch {
	case at.File != "" && at.File != l.source.Path:
		return at
	case l.source.Kind == render.Chart:
		return l.inHelmError(at, message)
	case l.source.Kind == render.Kustomization:
		return l.kustomizationFile()
	}
	at.File = l.source.Path
	return at
}

// inHelmError prefers the template, and the line of it, that Helm's own error names.
func (l *Locator) inHelmError(at finding.Position, message string) finding.Position {
	if match := regexp.MustCompile(`([^\s("]+/templates/[^\s:)"]+)(?::(\d+))?`).FindStringSubmatch(message); match != nil {
		if position, found := l.template(match[1]); found {
			line, _ := strconv.Atoi(match[2])
			position.Line = max(line, 1)
			return position
		}
	}
	position, _ := l.template(at.Template)
	return position
}

func (l *Locator) kustomizationFile() finding.Position {
	return finding.Position{File: filepath.Join(l.source.Path, paths.KustomizationFile(l.source.Path)), Line: 1}
}

// template finds the file of a "# Source:" comment. That of a packed subchart has none.
func (l *Locator) template(name string) (position finding.Position, found bool) {
	_, below, _ := strings.Cut(name, "/")
	found = filepath.IsLocal(below) && paths.IsFile(filepath.Join(l.source.Path, below))
	if !found {
		below = paths.ChartFile
	}
	return finding.Position{File: filepath.Join(l.source.Path, below), Line: 1, Template: name}, found
}

func (l *Locator) templateLines(path string) []string {
	if _, read := l.templates[path]; !read {
		source, _ := manifest.ReadFile(path, l.limit) // An unreadable template has no line to name.
		l.templates[path] = strings.Split(string(source.Data), "\n")
	}
	return l.templates[path]
}

func (l *Locator) inKustomization(ctx context.Context, o *manifest.Object, record finding.Record, field manifest.Path) finding.Position {
	var resources, patches []writtenObject
	for _, candidate := range l.writtenAs(ctx, record.Object) {
		if candidate.isPatch {
			patches = append(patches, candidate)
		} else {
			resources = append(resources, candidate)
		}
	}
	if len(resources) > 1 {
		resources = slices.DeleteFunc(resources, func(r writtenObject) bool { return r.Namespace() != record.Object.Namespace })
		if len(resources) != 1 {
			return l.kustomizationFile()
		}
	}
	position, stated := l.kustomizationFile(), false
	for _, resource := range resources {
		var path manifest.Path
		path, stated = follow(field, o, resource.Object)
		position = resource.Position(path)
	}
	for _, patch := range patches {
		// A map or a list in a patch may only be the way to another field.
		if path, isComplete := follow(field, o, patch.Object); isComplete && (!stated || patch.At(path).Len() == 0) {
			return patch.Position(path)
		}
	}
	return position
}

// writtenAs returns the resources and patches whose kind and name may have become those of ref.
func (l *Locator) writtenAs(ctx context.Context, ref finding.Ref) []writtenObject {
	if l.written == nil {
		l.readParts(ctx)
	}
	names := []string{ref.Name}
	for i := 0; i < len(names); i++ {
		for _, affix := range l.source.Affixes {
			for _, name := range []string{strings.TrimPrefix(names[i], affix), strings.TrimSuffix(names[i], affix)} {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(l.written[ref.Kind]), func(w writtenObject) bool { return !slices.Contains(names, w.Name()) })
}

func (l *Locator) readParts(ctx context.Context) {
	l.written = map[string][]writtenObject{}
	read := map[string]bool{}
	for _, p := range l.source.Parts {
		if p.IsDir || read[p.Real] {
			continue
		}
		read[p.Real] = true
		source, err := manifest.ReadFile(p.Real, l.limit)
		if err != nil {
			continue
		}
		source.Name = paths.Display(p.Real)
		// A JSON patch or a generator's data holds no objects, and fails here.
		if stream, err := manifest.Load(ctx, source); err == nil {
			for _, o := range stream.Objects() {
				l.written[o.Kind().Kind] = append(l.written[o.Kind().Kind], writtenObject{o, p.Role != Resource})
			}
		}
	}
}

// follow returns as much of a rendered object's path as the written one has. Patches reorder lists, so items go by name.
func follow(path manifest.Path, rendered, written *manifest.Object) (found manifest.Path, isComplete bool) {
	for i, step := range path {
		next := found.Key(step.Key)
		if step.IsIndex {
			if name := rendered.At(path[:i+1]).Get("name").Text(); name != "" {
				step.Index = slices.IndexFunc(written.At(found).Items(), func(item manifest.Field) bool { return item.Get("name").Text() == name })
			}
			next = found.Index(step.Index)
		}
		if !written.At(next).Exists {
			return found, false
		}
		found = next
	}
	return found, true
}
