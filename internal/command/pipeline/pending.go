package pipeline

import (
	"context"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Function is replaced by Filter(ctx, deploy.App{Sources: ..., Settings: below, GatesSync: true}, above).
func Function(ctx context.Context, _ rule.Host, source manifest.Source, below, above config.Config) (manifest.Text, []finding.Record, error) {
	return Filter(ctx, deploy.App{Sources: []manifest.Source{source}, Settings: below, GatesSync: true}, above)
}
