package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/change"
	"github.com/preadmit/preadmit/conformance/internal/netns"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// TestSyncs plays generated changes in a real Argo CD, and holds plan --base to what happened.
func TestSyncs(t *testing.T) {
	count := numberFrom(t, "CONFORMANCE_CHANGES", 0)
	if count == 0 {
		t.Skip("it takes minutes; CONFORMANCE_CHANGES says how many changes to play")
	}
	argocd.RequirePrograms(t)
	program := binary(t)
	netns.Run(t, []string{binaryVariable + "=" + program}, func(t *testing.T) {
		argoCD, seed := argocd.Start(t, program, testcluster.StartGuarded), uint64(numberFrom(t, "CONFORMANCE_SEED", 1))
		argoCD.TakeAsHealthy(t, "apps_Deployment", "apps_StatefulSet", "batch_Job", "apiextensions.k8s.io_CustomResourceDefinition")
		var lock sync.Mutex
		var players sync.WaitGroup
		counts := tally{}
		// A scenario mostly waits, so more are played at once than there are cores.
		const atOnce = 8
		for first := range atOnce {
			players.Go(func() {
				for number := first; number < count; number += atOnce {
					t.Run(fmt.Sprint(number), func(t *testing.T) {
						found := playChange(t, argoCD, change.Generate(t, seed, number))
						lock.Lock()
						defer lock.Unlock()
						for name, n := range found {
							counts[name] += n
						}
					})
				}
			})
		}
		players.Wait()
		counts.print("syncs", "agree", "fail in Argo CD", "drift in Argo CD", "left out", "false passes", "false blocks", "wrong lines", "wrong fates")
		if played := counts["agree"]; played < counts["left out"] {
			t.Errorf("only %d changes count", played)
		}
	})
}

// happening is what a change leads to, in Argo CD or by the report.
type happening struct {
	// outcome is spelled as in the report, and why gives its cause.
	outcome, why string
	// gone has the objects of the base that are deleted, for good or to be created anew.
	gone []string
}

func playChange(t *testing.T, argoCD *argocd.ArgoCD, s *change.Scenario) tally {
	p := syncPlayer{t, argoCD, s, argocd.NewRepository(t, t.TempDir())}
	p.repository.Commit(t, s.Files(s.Base, p.repository.URL))
	if base := p.deployBase(); base.outcome == "fails" {
		t.Logf("%s is left out, since its base does not sync: %s", s, base.why)
		return tally{"left out": 1}
	}
	before := p.identities()
	p.repository.Replace(t, s.Files(s.Change, p.repository.URL))
	said, isBlocked := p.predict()
	p.repository.Commit(t, nil)
	real := p.deploy(s.Change)
	after := p.identities()
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != after[name] {
			real.gone = append(real.gone, name)
		}
	}
	// What the base never left in the cluster cannot go.
	said.gone = slices.DeleteFunc(said.gone, func(name string) bool { return before[name] == "" })
	return judgePrediction(t, s, real, said, isBlocked)
}

func judgePrediction(t *testing.T, s *change.Scenario, real, said happening, isBlocked bool) tally {
	counts, detail := tally{}, fmt.Sprintf("\nArgo CD: %+v\nplan: %+v", real, said)
	switch {
	case real.outcome == "fails" && !isBlocked:
		counts.fault(t, "false passes", s.String(), detail)
	case real.outcome != "fails" && said.outcome == "fails":
		counts.fault(t, "false blocks", s.String(), detail)
	// A doubt is right either way. It is still held to the exit code above, and to the fates below.
	case real.outcome != said.outcome && said.outcome != "mayFail":
		counts.fault(t, "wrong lines", s.String(), detail)
	case real.outcome != "fails" && !slices.Equal(real.gone, said.gone):
		counts.fault(t, "wrong fates", s.String(), detail)
	default:
		counts["agree"]++
	}
	counts[map[string]string{"fails": "fail in Argo CD", "staysOutOfSync": "drift in Argo CD"}[real.outcome]]++
	return counts
}

// predict plans the working tree against the base, with a snapshot of the cluster as the base has left it.
func (p syncPlayer) predict() (said happening, isBlocked bool) {
	snapshot := p.t.TempDir()
	call{args: []string{"snapshot", snapshot, "--kubeconfig", p.argoCD.Cluster.Kubeconfig}}.succeed(p.t)
	got := call{
		args: []string{"plan", change.RootFile, "--base", "main", "--offline", "--cluster", snapshot, "--argocd-version", "3.4", "--output", "json"},
		dir:  p.repository.Dir, env: []string{"XDG_CACHE_HOME=" + p.t.TempDir()},
	}.run(p.t)
	var report struct {
		Apps []struct {
			Name    string
			Sync    struct{ Outcome, Reason string }
			Changes []struct {
				Action string
				Object struct{ Kind, Name string }
			}
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || got.code > 1 {
		p.t.Fatalf("%s: plan exits %d: %s%s", p.scenario, got.code, got.stderr, got.stdout)
	}
	said.outcome = "syncs"
	for _, app := range report.Apps {
		// The test's sync prunes, as the report says that one has to.
		if app.Name == p.scenario.Name && app.Sync.Outcome != "" && !strings.Contains(app.Sync.Reason, "told to prune") {
			said.outcome, said.why = app.Sync.Outcome, app.Sync.Reason
		}
		for _, c := range app.Changes {
			if app.Name == p.scenario.Name && (c.Action == "pruned" || c.Action == "recreated") {
				said.gone = append(said.gone, c.Object.Kind+" "+c.Object.Name)
			}
		}
	}
	slices.Sort(said.gone)
	said.gone = slices.Compact(said.gone)
	return said, got.code == 1
}
