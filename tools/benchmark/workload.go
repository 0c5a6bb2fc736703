//go:build tools && unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// workload is an input file of renamed copies.
type workload struct {
	name, path string
	size       int64
	isList     bool
}

// readSamples reads a file, or the YAML files of a folder.
func readSamples(path string) ([]*manifest.Object, error) {
	paths, _ := filepath.Glob(filepath.Join(path, "*.yaml"))
	if len(paths) == 0 {
		paths = []string{path}
	}
	var objects []*manifest.Object
	for _, path := range paths {
		source, err := manifest.ReadFile(path, manifest.DefaultMaxSize)
		if err != nil {
			return nil, err
		}
		stream, err := manifest.Load(context.Background(), source)
		if err != nil {
			return nil, err
		}
		objects = append(objects, stream.Objects()...)
	}
	return objects, nil
}

func ofKinds(objects []*manifest.Object, kinds ...string) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !slices.Contains(kinds, o.Kind().Kind) })
}

// write streams to the file, because a child's peak memory would otherwise include this program's.
func (w *workload) write(samples []*manifest.Object, count int) error {
	if len(samples) == 0 {
		return fmt.Errorf("the manifests hold no objects for %q", w.name)
	}
	file, err := os.Create(w.path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	if w.isList {
		fmt.Fprint(out, "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n")
	}
	for i := range count {
		text, err := yaml.Marshal(renamed(samples[i%len(samples)], i/len(samples)))
		if err != nil {
			return err
		}
		if w.isList {
			fmt.Fprintf(out, "- %s\n", bytes.ReplaceAll(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"), []byte("\n  ")))
		} else {
			fmt.Fprintf(out, "---\n%s", text)
		}
	}
	flushErr := out.Flush()
	info, err := file.Stat()
	if err == nil {
		w.size = info.Size()
	}
	return errors.Join(flushErr, err)
}

// renamed keeps labels and namespaces, which is the hard case for rules that match by label.
func renamed(o *manifest.Object, round int) map[string]any {
	value := runtime.DeepCopyJSON(o.Value())
	// These kinds must be named after their content.
	if kind := o.Kind().Kind; round > 0 && kind != "APIService" && kind != "CustomResourceDefinition" {
		manifest.Field{Value: value}.Get("metadata").Map()["name"] = fmt.Sprintf("%s-%d", o.Name(), round)
	}
	return value
}

func writeFile(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}
