package helm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

// renderCached takes a render from the cache, or makes it.
func (c Chart) renderCached(ctx context.Context, r request) (Output, error) {
	if c.Cache == nil && !c.Twice {
		return c.renderOnce(ctx, r)
	}
	// If the chart cannot be scanned, Helm says what is wrong with it, or renders it all the same.
	parts, isComplete, _ := c.scan(ctx)
	values, err := r.valueTexts(c.MaxSize)
	if err != nil {
		return Output{}, err
	}
	render := func() (Output, error) { return c.renderAndRepeat(ctx, r, parts, values) }
	if c.Cache == nil || !isComplete {
		return render()
	}
	key, err := c.Cache.key(ctx, c.cacheInputs(r, parts, values))
	if err != nil {
		return render()
	}
	return c.Cache.get(ctx, key, render)
}

// valueTexts returns every text that the request gives to the chart's templates, with each file as its content.
func (r request) valueTexts(limit int64) ([][]byte, error) {
	var texts [][]byte
	for _, text := range slices.Concat([]string{r.releaseName, r.namespace, r.values}, r.set, r.setString) {
		texts = append(texts, []byte(text))
	}
	files := slices.Clone(r.valueFiles)
	for _, file := range r.setFiles {
		texts = append(texts, []byte(file.key))
		files = append(files, file.path)
	}
	for _, file := range files {
		source, err := manifest.ReadFile(file, limit)
		if err != nil {
			return nil, err
		}
		texts = append(texts, source.Data)
	}
	return texts, nil
}

// cacheInputs returns all that decides a render.
func (c Chart) cacheInputs(r request, parts []*scannedChart, values [][]byte) [][]byte {
	inputs := slices.Clone(values)
	for _, part := range parts {
		inputs = append(inputs, part.digest[:])
	}
	traits := traitsOf(parts)
	for _, text := range values {
		traits.note(text)
	}
	// A new CRD does not invalidate the charts that never ask for it. Files count by their content, which is in values.
	apis := traits.Relevant(r.apiVersions)
	r.apiVersions = nil
	r.valueFiles = make([]string, len(r.valueFiles))
	r.setFiles = make([]keyedFile, len(r.setFiles))
	settings := fmt.Appendf(nil, "%#v %q %t %t %t %d %q", r, apis, c.Twice, c.Root != "", c.Downloads != nil, c.MaxSize, os.Getenv("TZ"))
	return append(inputs, settings)
}

// renderAndRepeat renders the chart, and with Twice renders it again if the output may differ.
func (c Chart) renderAndRepeat(ctx context.Context, r request, parts []*scannedChart, values [][]byte) (Output, error) {
	output, err := c.renderOnce(ctx, r)
	if err != nil {
		return output, err
	}
	why := volatilityOfRender(parts, values, output.Manifests)
	output.isRepeatable = why == 0
	if output.isRepeatable || !c.Twice {
		return output, nil
	}
	if why&readsClock != 0 {
		// Wait for the next second, which is the finest unit of most time formats.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	again, err := c.renderOnce(ctx, r)
	output.Second = again.Manifests
	// Two equal renders show that no random value reaches the output. The date still might.
	output.isRepeatable = why&readsClock == 0 && bytes.Equal(output.Manifests, output.Second)
	return output, err
}
