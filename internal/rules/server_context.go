package rules

import (
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
)

// kind returns what the cluster makes of the object's kind.
func (c *Context) kind() *server.Kind {
	if c.knownKind == nil {
		kind, err := c.run.catalog.Kind(c.Object.Kind())
		if err != nil {
			c.run.abort(err)
			kind = &server.Kind{}
		}
		c.knownKind = kind.For(c.Object.Value())
	}
	return c.knownKind
}

// findInSchema finds nothing in a kind with no full schema.
func (c *Context) findInSchema(test func(*schema.Site) bool) []schema.Site {
	if !c.kind().IsChecked() {
		return nil
	}
	return c.kind().Shape.Find(c.Object.Value(), test)
}

// prediction is worked out once for all the rules that read it. Their edits leave what is stored as it is.
func (c *Context) prediction() *server.Prediction {
	if c.predicted == nil {
		c.predicted = &server.Prediction{} // Should a library panic, the later rules have nothing to do.
		*c.predicted = c.kind().Predict(c.Object.Value(), c.Settings.Namespace)
	}
	return c.predicted
}

// makeEdits makes the predicted edits whose causes have a finding.
func (c *Context) makeEdits(findings map[server.Cause]Finding) {
	for _, edit := range c.prediction().Edits {
		switch finding, wanted := findings[edit.Cause]; {
		case !wanted:
		case edit.Removes():
			c.Remove(c.Object.At(edit.Path), finding)
		default:
			c.Set(c.Object.At(edit.Path), edit.Value, finding)
		}
	}
}

func (c *Context) reportRefusal(refusal server.Refusal) {
	finding := Error("%s", refusal.Message)
	if refusal.Doubtful {
		finding = Warning("%s", refusal.Message)
	}
	c.Report(c.Object.At(refusal.Path), finding)
}
