package argoapi

import (
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// VersionInstalledBy returns the release of Argo CD that an object installs, or the zero version.
// It goes by the image of the repo-server, since other workloads may use another release's argocd program.
func VersionInstalledBy(o *manifest.Object) config.ArgoCDVersion {
	var tag string
	switch kind := o.Kind(); {
	case kind.Group == Group && kind.Kind == "ArgoCD":
		tag = o.Get("spec", "version").Text()
	case kind.Kind == "Deployment" && strings.HasSuffix(o.Name(), "repo-server"):
		for _, container := range o.Get("spec", "template", "spec", "containers").Items() {
			name, imageTag, _ := util.SplitImageName(container.Get("image").Text())
			if strings.HasSuffix(container.Get("name").Text(), "repo-server") && strings.HasSuffix(name, "/argocd") {
				tag = imageTag
			}
		}
	}
	version, _ := config.ParseArgoCDVersion(tag) // A tag such as "latest" tells nothing.
	return version
}
