// Package kubectl is the deployer for objects that are sent with kubectl apply, and knows the limits of a client-side apply.
package kubectl

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Deployer sends every object at once, by the strategy of the setting apply. It reads no annotation.
type Deployer struct{}

// Schedule is the same for every object.
func (Deployer) Schedule(*manifest.Object) deploy.Schedule {
	return deploy.Schedule{IsApplied: true, IsListed: true, Stays: true, Step: deploy.Step{Phase: deploy.Sync}}
}

// Apply never deletes an object.
func (d Deployer) Apply(app *deploy.App, o, _ *manifest.Object) deploy.Apply {
	strategy := app.ConfiguredStrategy()
	return deploy.Apply{Schedule: d.Schedule(o), Strategy: strategy, FieldManager: "kubectl", DiffStrategy: strategy}
}

// StatedStrategy doubts a client-side apply of an object that does not fit one.
func (Deployer) StatedStrategy(app *deploy.App, _ *manifest.Object, isLarge bool) deploy.Strategy {
	if isLarge && app.ConfiguredStrategy() == deploy.ClientSide {
		return deploy.UnknownStrategy
	}
	return app.ConfiguredStrategy()
}
