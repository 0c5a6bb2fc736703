package render

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

// runChartOnce takes a render from the cache, or makes it. If Twice is set, a chart that may render differently is rendered again.
func runChartOnce(ctx context.Context, template helmCall, options Options) (cachedRender, error) {
	if options.Cache == nil && !options.Twice {
		result, _, err := runChart(ctx, template, options)
		return result, err
	}
	// If the chart cannot be scanned, Helm says what is wrong with it, or renders it all the same.
	parts, whole, scanErr := scanWithDependencies(ctx, template.dir, options)
	inputs, values, err := inputsOf(template, parts, options)
	if err != nil {
		return cachedRender{}, err
	}
	var key renderKey
	isCacheable := options.Cache != nil && whole && scanErr == nil
	if isCacheable {
		key, err = options.Cache.key(ctx, inputs)
		isCacheable = err == nil
	}
	if isCacheable {
		if render, found := options.Cache.get(key); found {
			return render, nil
		}
	}
	render, foreseen, err := runChart(ctx, template, options)
	if err != nil {
		return render, err
	}
	why := volatilityOfRender(parts, values, render.Output)
	if options.Twice {
		if render.Second, err = runAgain(ctx, template, options, why); err != nil {
			return render, err
		}
	}
	if isCacheable && foreseen {
		// Two renders that agree show that no random value reaches the output, but not that the date does not.
		isRepeatable := why == 0 || (why&readsClock == 0 && bytes.Equal(render.Output, render.Second))
		options.Cache.put(key, render, isRepeatable)
	}
	return render, nil
}

func runAgain(ctx context.Context, template helmCall, options Options, why volatility) ([]byte, error) {
	if why == 0 {
		return nil, nil
	}
	if why&readsClock != 0 {
		// Most formats of a time end with its seconds.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	again, _, err := runChart(ctx, template, options)
	return again.Output, err
}

// inputsOf returns all that decides a render, with each file as its content, and what the templates among the values do.
func inputsOf(template helmCall, parts []*scannedChart, options Options) (inputs [][]byte, values []templateUse, err error) {
	traits := traitsOf(parts)
	inputs = [][]byte{fmt.Appendf(nil, "%t %t %t %d", options.Twice, options.Root != "", options.Downloads != nil, template.limit), []byte(os.Getenv("TZ"))}
	for _, part := range parts {
		inputs = append(inputs, part.digest[:])
	}
	texts, apiVersions := [][]byte{[]byte(template.stdin)}, []string(nil)
	for _, arg := range template.args {
		flag, value, _ := strings.Cut(arg, "=")
		if file := template.files[arg]; file.path != "" {
			source, err := manifest.ReadFile(file.path, options.MaxSize)
			if err != nil {
				return nil, nil, err
			}
			texts = append(texts, []byte(flag+" "+file.key), source.Data)
		} else if flag == "--api-versions" {
			apiVersions = append(apiVersions, value)
		} else {
			texts = append(texts, []byte(arg))
		}
	}
	for _, text := range texts {
		traits.note(text)
		values = append(values, templateUses("", text)...)
	}
	return append(append(inputs, texts...), []byte(strings.Join(traits.Relevant(apiVersions), "\n"))), values, nil
}
