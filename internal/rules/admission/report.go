package admission

import (
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

func reporting(plugin admission.Plugin) func(*rule.Pass) {
	return func(pass *rule.Pass) { report(pass, plugin) }
}

func report(pass *rule.Pass, plugin admission.Plugin) {
	for _, f := range reviewOf(pass).findings {
		switch {
		case f.Plugin != plugin:
		case f.OfBrokenPolicy:
			pass.Report(at(f.Path), rule.Warning("%s", f.Message).
				WayOut("Mend the policy or its binding. preadmit check on their files validates them."))
		case f.Effect == admission.Warned && plugin == admission.PodSecurity:
			pass.Report(at(f.Path), rule.Warning("its namespace only warns, so the Pods are admitted, but they %s", f.Message).
				WayOut("Meet that level, or lower the namespace's label pod-security.kubernetes.io/warn."))
		case f.Effect == admission.Warned:
			pass.Report(at(f.Path), rule.Warning("%s", f.Message))
		case f.Effect == admission.Refused && reviewOf(pass).isForcedPast:
			forced := rule.Warning("%s; %s", f.Message, pass.Apply().Recreation.Cause).With(finding.Recreates)
			pass.Report(at(f.Path), forced.WayOut("Nothing is needed if that is meant. %s", deploy.CostOfRecreating(pass.Object)))
		case f.Effect == admission.Refused:
			pass.Report(at(f.Path), ofRefusal(pass, f))
		}
	}
}

var openings = map[admission.Target]string{admission.Pods: "its Pods are refused: ", admission.Claims: "its claims are refused: "}

func ofRefusal(pass *rule.Pass, f admission.Finding) rule.Finding {
	message := openings[f.Target] + f.Message
	var facts finding.Facts
	// A sync waits for a hook's Pods, and for no others unless a later wave follows.
	if f.Target == admission.Itself || pass.Schedule(pass.Object).IsHook {
		facts = finding.FailsSync
	}
	switch isOfPolicy := f.Policy != ""; {
	case f.Doubt != "":
	case f.Rival != "" && leavesTheRepository(pass, f.Rival):
		f.Doubt = "the change removes that one, and a sync that prunes does so first"
	case !request.IsUpdate(pass) && pass.MayBePartial() && !isPlainlyWhole(pass):
		f.Doubt = rule.MayBePartial
	case request.IsUpdate(pass) && pass.Apply().KeptLive.IsOpen && isChanged(pass, f):
		f.Doubt = rule.MayBeIgnored
	case isOfPolicy && pass.Settings.Placeholders == config.On && manifest.MayBePlaceholder(string(manifest.YAML(pass.Object.Value()))):
		f.Doubt = "the policy may have read a placeholder"
	}
	switch {
	case f.Doubt != "":
		return rule.Warning("%s (not certain, since %s)", message, f.Doubt).With(facts)
	case len(pass.Settings.Cluster) == 0 && pass.Settings.PodSecurity == "" && !pass.App.IsPlanned():
		return rule.Warning("%s", message).WayOut("%s With cluster or podSecurity set, and in plan, this is an error.", pass.Rule.WayOut)
	}
	refused := rule.Error("%s", message).OfMerged().Except(exceptionTo(pass, f)).With(facts)
	if f.Target == admission.Pods || f.Target == admission.Claims {
		// The workload itself is stored.
		return refused
	}
	return refused.AsRefusal()
}

// leavesTheRepository is about a cluster-scoped object of the same kind.
func leavesTheRepository(pass *rule.Pass, name string) bool {
	kind := pass.Object.Kind().GroupKind()
	old, _ := pass.Base.Find(state.Query{Kind: kind, Name: name}) // It never fails.
	return old.Object != nil && pass.Objects.LookUpAnywhere(kind, name) == nil
}

// isPlainlyWhole is true of a built-in object with a spec, since only one that is valid by itself comes before admission.
// Inside a sync even that is given the benefit of the doubt.
func isPlainlyWhole(pass *rule.Pass) bool {
	return pass.App.IsPlanned() && pass.Kind().Builtin && pass.Get("spec").Len() > 0
}

// exceptionTo returns the circumstance in which an app syncs and works in spite of a refusal, or "".
func exceptionTo(pass *rule.Pass, f admission.Finding) string {
	isHook := pass.Schedule(pass.Object).IsHook
	switch {
	case f.OfAbsence:
		return "the cluster may have gained it since the snapshot"
	case f.Target == admission.Pods && inventory.IsIdle(pass.Object):
		return "the workload starts no Pod for now"
	case !isHook && !pass.Old().IsAbsent && !isChanged(pass, f):
		return "it may be live and running already"
	case request.Chain(pass).HasApplied():
		return "what the app itself brings may not be in force yet"
	}
	return ""
}

// isChanged reports whether the sync is known to send the refused object, or to replace the refused Pods.
func isChanged(pass *rule.Pass, f admission.Finding) bool {
	if !request.IsUpdate(pass) {
		return false
	}
	var compared manifest.Path
	if f.Target != admission.Itself {
		compared = inventory.PodTemplateOf(pass.Object).Path
	}
	before, _ := compared.In(request.Update(pass).Old)
	after, _ := compared.In(request.Update(pass).Stored)
	return !reflect.DeepEqual(before, after)
}

func reportNotEvaluated(pass *rule.Pass) {
	var said []string
	for _, f := range reviewOf(pass).findings {
		if f.Effect != admission.NotEvaluated || slices.Contains(said, f.Message) {
			continue
		}
		said = append(said, f.Message)
		unanswered := rule.NotKnown("not evaluated: %s", f.Message)
		if f.IsPassing {
			unanswered = unanswered.With(finding.IsPassing)
		}
		pass.Report(manifest.Field{}, unanswered)
	}
}
