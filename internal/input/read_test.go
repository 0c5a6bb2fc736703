package input

import (
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
)

func TestASecondRenderIsMadeOnlyIfItIsLookedAt(t *testing.T) {
	twice, disabled := render.Options{Twice: true}, config.Config{Disable: []string{"argocd/*"}}
	for name, c := range map[string]struct {
		app  App
		want bool
	}{
		"for the rule":     {Source{Options: twice}, true},
		"with no rule":     {Source{Options: twice, Overrides: disabled}, false},
		"for a comparison": {Source{Options: twice, Overrides: disabled, IsCompared: true}, true},
	} {
		if got := c.app.RenderOptions().Twice; got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
