//go:build tools && unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	chartApps = 70
	repoURL   = "https://git.example.com/benchmark.git"

	application = `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: "` + repoURL + `", path: apps/%[1]s}
  destination: {name: in-cluster, namespace: %[1]s}
`
	eachChart = `for chart in apps/*; do name=${chart#apps/}; ` +
		`helm template "$name" "$chart" --namespace "$name" --include-crds --kube-version 1.34 >/dev/null; done`
)

// repository commits count Applications, whose folders fill writes.
func (b *bench) repository(title string, count int, fill func(i int, dir string) error) (*workload, error) {
	dir := filepath.Join(b.dir, strings.ReplaceAll(title, " ", "-"))
	var root []byte
	for i := range count {
		name := fmt.Sprintf("app-%d", i)
		root = fmt.Appendf(root, application, name)
		if err := fill(i, filepath.Join(dir, "apps", name)); err != nil {
			return nil, err
		}
	}
	w := &workload{name: title, path: filepath.Join(dir, "root.yaml")}
	if err := os.WriteFile(w.path, root, 0o644); err != nil {
		return nil, err
	}
	commit := exec.Command("sh", "-ec", "git init -q -b main; git remote add origin "+repoURL+
		"; git add -Af; git -c user.name=benchmark -c user.email=benchmark@example.com commit -qm start")
	commit.Dir = dir
	commit.Stderr = os.Stderr
	return w, commit.Run()
}

// planOf accepts findings, which real charts have.
func (b *bench) planOf(w *workload, tool string, isCold bool, args ...string) *trial {
	cache := filepath.Join(b.dir, "cache")
	t := &trial{
		tool: tool, workload: w, dir: filepath.Dir(w.path), env: []string{"XDG_CACHE_HOME=" + cache, "HOME=" + cache},
		command: append([]string{filepath.Join(b.dir, "preadmit"), "plan", "root.yaml", "--on-error", "warn", "--catalog", b.catalog}, args...),
	}
	if isCold {
		t.before = func() error { return os.RemoveAll(cache) }
	}
	return t
}

// charts deploys the charts in a folder, in turns until there are enough apps.
func (b *bench) charts(folder string) error {
	charts, _ := filepath.Glob(filepath.Join(folder, "*", "Chart.yaml"))
	if _, err := exec.LookPath("helm"); err != nil || len(charts) == 0 {
		return errors.Join(err, fmt.Errorf("plan is measured with Helm, on the charts in %s", folder))
	}
	w, err := b.repository(fmt.Sprint(chartApps, " charts"), chartApps, func(i int, dir string) error {
		return os.CopyFS(dir, os.DirFS(filepath.Dir(charts[i%len(charts)])))
	})
	if err != nil {
		return err
	}
	added := filepath.Join(filepath.Dir(w.path), "apps", "app-0", "templates", "added-by-benchmark.yaml")
	changeOneApp := func() error {
		return writeFile(added, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: added-%d}\n", time.Now().UnixNano()))
	}
	if err := changeOneApp(); err != nil {
		return err
	}
	helm := &trial{tool: "helm template", command: []string{"sh", "-ec", eachChart}, workload: w, dir: filepath.Dir(w.path)}
	cold := b.planOf(w, "plan, empty cache", true)
	warm := b.planOf(w, "plan, second run", false)
	base := b.planOf(w, "plan --base, empty cache", true, "--base", "HEAD")
	again := b.planOf(w, "plan --base, second run", false, "--base", "HEAD")
	next := b.planOf(w, "plan --base, another change", false, "--base", "HEAD")
	next.before = changeOneApp
	if err := b.measure(b.rounds, helm, cold, warm, base, again, next); err != nil {
		return err
	}
	for _, t := range []*trial{cold, warm, base, again, next} {
		b.ratio("CPU, "+w.name+": "+t.tool+" to helm template", median(t.cpu)/median(helm.cpu))
	}
	return nil
}

// manyApps uses plain folders, so that Helm is not counted.
func (b *bench) manyApps(samples []*manifest.Object) error {
	const objectsEach = 15
	var trials []*trial
	for _, count := range []int{100, 1000} {
		w, err := b.repository(fmt.Sprint(count, " folders"), count, func(i int, dir string) error {
			var text strings.Builder
			for n := i * objectsEach; n < (i+1)*objectsEach; n++ {
				fmt.Fprintf(&text, "---\n%s", manifest.YAML(renamed(samples[n%len(samples)], n)))
			}
			return writeFile(filepath.Join(dir, "objects.yaml"), text.String())
		})
		if err != nil {
			return err
		}
		trials = append(trials, b.planOf(w, "plan", true))
	}
	if err := b.measure(b.rounds, trials...); err != nil {
		return err
	}
	b.ratio("CPU, plan: 1,000 apps to 100", median(trials[1].cpu)/median(trials[0].cpu))
	return nil
}
