package linked

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

const hookAnnotation = "helm.sh/hook"

var (
	testEvents  = []string{"test", "test-success"}
	otherEvents = []string{
		"pre-install", "post-install", "pre-delete", "post-delete", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback",
	}
)

// document is one of a template's output.
type document struct {
	template, text, kind string
	// events is nil unless it is a hook.
	events []string
}

// print joins the output of the templates as Helm does: the CRDs, the other objects by kind, and then the hooks.
// Helm's own sorting takes as long as the templates do, since it parses every document slowly.
func (r *release) print(files map[string]string) ([]byte, error) {
	documents, err := r.documentsOf(files)
	if err != nil {
		return nil, err
	}
	var objects, hooks bytes.Buffer
	const format = "---\n# Source: %s\n%s\n"
	if !r.SkipCRDs {
		for _, crd := range r.chart.CRDObjects() {
			fmt.Fprintf(&objects, format, crd.Filename, crd.File.Data)
		}
	}
	for _, d := range documents {
		if d.events == nil {
			fmt.Fprintf(&objects, format, d.template, d.text)
		} else if r.printsHook(d.events) {
			fmt.Fprintf(&hooks, format, d.template, d.text)
		}
	}
	return slices.Concat(bytes.TrimSpace(objects.Bytes()), []byte("\n"), hooks.Bytes()), nil
}

// printsHook is false for an event that Helm does not know, such as Helm 2's crd-install.
func (r *release) printsHook(events []string) bool {
	for _, event := range events {
		event = strings.ToLower(strings.TrimSpace(event))
		isTest := slices.Contains(testEvents, event)
		if (isTest && r.SkipTests) || (!isTest && !slices.Contains(otherEvents, event)) {
			return false
		}
	}
	return !r.SkipHooks
}

func (r *release) documentsOf(files map[string]string) (documents []document, err error) {
	v := r.version()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		// Few templates print anything else when the chart is rendered again.
		printed := output{name, files[name]}
		if r.documents[printed] == nil {
			if r.documents[printed], err = v.documentsIn(printed); err != nil {
				return nil, fmt.Errorf("YAML parse error on %s: %w", name, err)
			}
		}
		documents = append(documents, r.documents[printed]...)
	}
	// Kinds that Helm does not list come last, by name.
	rank := func(kind string) uint { return uint(slices.Index(v.installOrder, kind)) }
	slices.SortStableFunc(documents, func(a, b document) int {
		return cmp.Or(cmp.Compare(rank(a.kind), rank(b.kind)), cmp.Compare(a.kind, b.kind))
	})
	return documents, nil
}

// output is what one template prints.
type output struct{ template, text string }

func (v *version) documentsIn(printed output) (documents []document, err error) {
	texts := map[string]string{}
	// Helm's pattern for a separator is slow, and most templates have none.
	if strings.Contains(printed.text, "---") {
		texts = v.split(printed.text)
	} else if text := v.trim(printed.text); text != "" {
		texts["manifest-0"] = text
	}
	for i := range len(texts) {
		d := document{template: printed.template, text: texts["manifest-"+strconv.Itoa(i)]}
		if err := d.readHead(); err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// readHead leaves all but the plainest documents to Helm's parser, so that the same ones fail.
func (d *document) readHead() error {
	var annotations map[string]string
	if root, isPlain := manifest.Skim([]byte(d.text)); isPlain && hasPlainHead(root) {
		d.kind = root.Get("kind").Text()
		annotations = root.Get("metadata", "annotations").TextMap()
	} else {
		var head releaseutil.SimpleHead
		if err := yaml.Unmarshal([]byte(d.text), &head); err != nil {
			return err
		}
		d.kind = head.Kind
		if head.Metadata != nil {
			annotations = head.Metadata.Annotations
		}
	}
	if events, isHook := annotations[hookAnnotation]; isHook {
		d.events = strings.Split(events, ",")
	}
	return nil
}

func hasPlainHead(root manifest.Field) bool {
	annotations := root.Get("metadata", "annotations")
	hasOnlyTexts := !annotations.IsSet() || (annotations.Map() != nil && len(annotations.TextMap()) == annotations.Len())
	return hasOnlyTexts && root.Get("apiVersion").Text() != "" && root.Get("kind").Text() != "" && root.Get("metadata", "name").Text() != ""
}
