package linked

import (
	"bytes"
	"cmp"
	"fmt"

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
		own, err := loader.LoadValues(bytes.NewReader([]byte(v.Text)))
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
	reads, isKnown := usage.Of(c, merged)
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
