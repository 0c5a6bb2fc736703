package rules

import (
	"github.com/preadmit/preadmit/internal/manifest"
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
		finding, wanted := findings[edit.Cause]
		if !wanted {
			continue
		}
		switch at := c.Object.At(edit.Path); {
		case (edit.Derived || edit.Cause == server.Pruned) && c.kind().Builtin && isPartial(c.Object):
			// The outcome depends on fields that only the live object has.
		case edit.Cause == server.Released:
			c.Remove(at, releaseOf(at))
		case edit.Removes():
			c.Remove(at, finding)
		case edit.Derived && c.isSaved():
			c.Report(at, Info("left out a default that follows from other fields, since a saved copy would go stale").
				WayOut("State the value that you mean, or run preadmit on the render too."))
		case edit.Derived:
			c.Set(at, edit.Value, finding.WayOut("Nothing is needed. The value follows from other fields, so a copy in the source would go stale."))
		default:
			c.Set(at, edit.Value, finding)
		}
	}
}

// isPartial reports whether an object may be only some fields, to be applied to one that is live.
func isPartial(o *manifest.Object) bool { return hasSyncOption(o, "Validate=false") }

func (c *Context) reportRefusal(refusal server.Refusal) {
	finding := Error("%s", refusal.Message).Except(exceptionTo(refusal, c.Object))
	if refusal.Doubtful {
		finding = Warning("%s", refusal.Message)
	}
	c.Report(c.Object.At(refusal.Path), finding)
}

const mayBePartial = "with Validate=false this may be a partial apply to a live object"

// exceptionTo returns the circumstance in which a sync gets past a refusal, or "".
func exceptionTo(refusal server.Refusal, o *manifest.Object) string {
	_, isHook := syncPhases(o)
	isRecreated := isHook || hasSyncOption(o, "Force=true")
	switch {
	case refusal.Unless&server.Completed != 0 && isPartial(o):
		return mayBePartial
	case refusal.Unless&server.ClientSide != 0 && !hasSyncOption(o, "ServerSideApply=true"):
		return "a client-side apply takes it"
	case refusal.Unless&server.Unchanged != 0 && !isRecreated:
		return "an object that is live with this value may keep it"
	case refusal.Unless&server.GateOn != 0:
		return "the cluster may turn on the feature gate that this needs"
	}
	return ""
}
