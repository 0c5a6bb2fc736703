package e2e

import (
	"runtime"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestARunawayChartFailsItsOwnAppAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can limit another process")
	}
	t.Parallel()
	files := testenv.Tree{}
	for name, template := range map[string]string{
		"memory":    `{{ range until 100000 }}{{ repeat 1000000 "#" }}{{ end }}`,
		"output":    `{{ repeat 2000000 "#" }}`,
		"panic":     `{{ first 1 }}`,
		"recursion": `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`,
		"cycle":     `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ deepCopy $d }}`,
		"sound":     object("ConfigMap", "a", "immutable: maybe"),
	} {
		files["root.yaml"] += "---\n" + application(name, name)
		files[name+"/Chart.yaml"], files[name+"/templates/a.yaml"] = chartFile(name), template
	}
	c := newCheckout(t, files)
	c.run("plan root.yaml --max-size 1Mi").shows(t, 1, "the chart's templates needed more than 648 MiB of memory", "larger than the limit of 1Mi",
		"error calling first", "include each other without end", "ConfigMap sound/a: immutable", "5 inputs could not be read or rendered")
	c.run("render memory --max-size 1Mi --helm "+testenv.Program(t, "helm")).shows(t, 1, "larger than the limit of 1Mi")
}
