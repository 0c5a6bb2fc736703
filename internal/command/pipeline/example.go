package pipeline

import (
	"context"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/rules"
)

// Example runs a rule's example in the scene that it describes.
func (p *Pipeline) Example(ctx context.Context, example rule.Example) (*Result, error) {
	apps, base, err := rules.ExampleApps(ctx, example)
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(apps))
	for i, app := range apps {
		if results[i], err = p.Over(base).Edit(ctx, app); err != nil {
			return nil, err
		}
	}
	return results[0], Judge(ctx, results...)
}
