package linked

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/preadmit/preadmit/internal/input/render/helm/usage"
)

// Values is what one flag of Helm gives to a chart.
type Values struct {
	Flag Flag
	// Text is YAML, or the flag's KEY=VALUE. For SetFile it is the content, and Key is the key.
	Text, Key string
	// Name is a value file's, for errors.
	Name string
}

// Flag is how [Values] are read.
type Flag string

// The flags are Helm's.
const (
	ValueFile Flag = "--values"
	Set       Flag = "--set"
	SetString Flag = "--set-string"
	SetFile   Flag = "--set-file"
)

func mergeValues(all []Values) (merged map[string]any, err error) {
	merged = map[string]any{}
	for _, values := range all {
		if merged, err = values.over(merged); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// over may change the values below.
func (v Values) over(below map[string]any) (map[string]any, error) {
	var err error
	switch v.Flag {
	case ValueFile:
		own, err := loader.LoadValues(strings.NewReader(v.Text))
		if err != nil {
			return nil, fmt.Errorf("failed to parse %s: %w", cmp.Or(v.Name, "-"), err)
		}
		return loader.MergeMaps(below, own), nil
	case Set:
		err = strvals.ParseInto(v.Text, below)
	case SetString:
		err = strvals.ParseIntoString(v.Text, below)
	case SetFile:
		err = strvals.ParseIntoFile(v.Key+"=-", below, func([]rune) (any, error) { return v.Text, nil })
	}
	if err != nil {
		return nil, fmt.Errorf("failed parsing %s data: %w", v.Flag, err)
	}
	return below, nil
}

// judgeValues says which of the given keys the chart's templates read. It returns nil if that cannot be told.
func judgeValues(c *chart.Chart, all []Values, merged map[string]any) []usage.Verdict {
	if len(merged) == 0 {
		return nil
	}
	reads, isKnown := usage.Of(outlineOf(c), merged)
	if !isKnown {
		return nil
	}
	verdicts := make([]usage.Verdict, len(all))
	for i, values := range all {
		own, _ := values.over(map[string]any{}) // They have been merged.
		var text string
		if values.Flag == ValueFile {
			text = values.Text
		}
		verdicts[i] = reads.Judge(own, text)
	}
	return verdicts
}

func outlineOf(c *chart.Chart) *usage.Chart {
	outline := &usage.Chart{
		Name: c.Name(), Templates: textsOf(c.Templates), Files: textsOf(c.Files), Values: c.Values, Subcharts: map[string]*usage.Chart{},
	}
	for _, subchart := range c.Dependencies() {
		for _, key := range keysOf(subchart, c.Metadata.Dependencies) {
			outline.Subcharts[key] = outlineOf(subchart)
		}
	}
	for _, d := range c.Metadata.Dependencies {
		outline.Conditions = append(outline.Conditions, strings.Split(d.Condition, ",")...)
		outline.Tags = append(outline.Tags, d.Tags...)
	}
	return outline
}

func textsOf(files []*common.File) map[string]string {
	texts := map[string]string{}
	for _, file := range files {
		texts[file.Name] = string(file.Data)
	}
	return texts
}

// keysOf returns the keys under which a subchart gets its values.
func keysOf(subchart *chart.Chart, listed []*chart.Dependency) (keys []string) {
	for _, d := range listed {
		if d.Name == subchart.Name() {
			keys = append(keys, cmp.Or(d.Alias, d.Name))
		}
	}
	if keys == nil {
		return []string{subchart.Name()}
	}
	return keys
}
