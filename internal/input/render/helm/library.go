package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/helm/standin"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxLookedUpKinds ends a chart that makes up a new kind whenever it is told of the last one.
const maxLookedUpKinds = 100

// libraryResult is what the cache keeps of a job.
type libraryResult struct {
	linked.Result
	Notes []finding.Note
}

// renderByLibrary sends the job again for as long as its lookup asks for more kinds.
func (c Chart) renderByLibrary(ctx context.Context, r request, addsDependencies bool) (Output, error) {
	result, err := c.runCached(ctx, r.Job, addsDependencies)
	for err == nil && len(result.Wanted) > 0 {
		if len(r.Live) > maxLookedUpKinds {
			return Output{}, &failure{fmt.Sprintf("the chart looks up more than %d kinds", maxLookedUpKinds)}
		}
		for _, kind := range result.Wanted {
			live, err := c.Lookup.all(kind)
			if err != nil {
				return Output{}, err
			}
			r.Live = append(slices.Clip(r.Live), live)
		}
		result, err = c.runCached(ctx, r.Job, addsDependencies)
	}
	output := Output{Manifests: result.Manifests, Notes: result.Notes, Called: result.Called, Unstable: result.Unstable}
	for i, verdict := range result.Values {
		given := GivenValues{Verdict: verdict}
		if r.Values[i].Flag == linked.ValueFile {
			given.File = r.valueFiles[i]
		}
		output.Values = append(output.Values, given)
	}
	return output, err
}

func (c Chart) runCached(ctx context.Context, job linked.Job, addsDependencies bool) (libraryResult, error) {
	var found survey
	if c.Cache != nil && job.UsesStandIns {
		var err error
		if found, err = c.survey(ctx, addsDependencies); err != nil {
			return libraryResult{}, err
		}
	}
	inputs := inputsOf(found.digest, job)
	return renderer.Cached(ctx, c.Env, inputs, func(trail *renderer.Trail) (libraryResult, error) {
		all, err := c.readFiles(ctx, addsDependencies)
		if err != nil {
			return libraryResult{}, err
		}
		// A file was saved during the run.
		if !trail.IsSpoiled && all.digest() != found.digest {
			trail.Spoil()
		}
		return c.run(ctx, job, all, trail)
	})
}

func inputsOf(chart cache.Digest, job linked.Job) cache.Digest {
	return chart.With(fmt.Sprintf("%#v", job))
}

func (c Chart) run(ctx context.Context, job linked.Job, all files, trail *renderer.Trail) (result libraryResult, err error) {
	notes, needsNetwork, err := c.screenSchemas(all, &job)
	if err != nil {
		return result, err
	}
	job.Files = all
	result.Notes = notes
	result.Result, err = linked.Task.Call(ctx, job, maxMemory(c.MaxSize))
	switch {
	case result.Failure != "":
		return result, renderer.Shared(&failure{result.Failure})
	case result.IsTooLarge:
		return result, errTooLarge
	case needsNetwork:
		trail.Spoil()
	case standin.ReadsClock(result.Called):
		trail.Day()
	}
	return result, renderer.Shared(err)
}

// all returns the objects of a kind as the API server would.
func (l Lookup) all(kind schema.GroupKind) (linked.LiveKind, error) {
	objects, err := l(kind)
	if err != nil {
		return linked.LiveKind{}, err
	}
	values := make([]map[string]any, len(objects))
	for i, o := range objects {
		values[i] = o.Value()
		if kind == (schema.GroupKind{Kind: "Secret"}) {
			values[i] = storedSecret(o)
		}
	}
	text, err := json.Marshal(values)
	return linked.LiveKind{Kind: kind, Objects: text}, err
}

// storedSecret has no stringData, which an earlier render may have.
func storedSecret(o *manifest.Object) map[string]any {
	secret := runtime.DeepCopyJSON(o.Value())
	delete(secret, "stringData")
	secret["data"] = manifest.StoredData(o.Get())
	return secret
}
