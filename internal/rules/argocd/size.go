package argocd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
)

const mayBeReplaced = "the Application may have the sync option Replace=true"

var largeObjects = &rule.Rule{
	ID:      "argocd/large-objects",
	Summary: "Adds the sync option ServerSideApply=true to an object that is too large for client-side apply.",
	Reason: "Client-side apply copies the whole object into an annotation, and the API server allows 256 KiB of annotations. The sync of " +
		"a large CRD or ConfigMap fails with metadata.annotations: Too long. Other sync options are kept, and an object with Replace=true " +
		"needs nothing.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/sync-options.md",
	WayOut:   "Add ServerSideApply=true to the object's argocd.argoproj.io/sync-options annotation, or to the Application's syncOptions.",
	Phase:    rule.Store,
	Run:      applyLargeObjectServerSide,
}

func applyLargeObjectServerSide(pass *rule.Pass) {
	at := pass.Get("metadata", "annotations", argosync.OptionsAnnotation)
	options := config.SplitList(at.Text())
	needsNoRoom := slices.Contains(options, "ServerSideApply=true") || slices.Contains(options, "Replace=true")
	isMalformed := at.Text() == "" && !at.IsBlankText()
	if needsNoRoom || isMalformed || !pass.Object.CanSet(at.Path) {
		return
	}
	size := pass.ClientSideSize()
	if size <= kubectl.AnnotationRoom {
		return
	}
	cause := fmt.Sprintf("a client-side apply would need %d KiB of annotations, and 256 are allowed", (size+1023)>>10)
	// Just below the limit, the outcome depends on the annotation with which Argo CD tracks the object.
	isTooLarge := size > validation.TotalAnnotationSizeLimitB
	refused := rule.Warning
	if isTooLarge && pass.Apply().Strategy == deploy.ClientSide && pass.App.Role != deploy.Root {
		refused = rule.Error
	}
	if slices.Contains(options, "ServerSideApply=false") {
		pass.Report(at, refused("%s, but the object sets ServerSideApply=false", cause).With(finding.FailsSync).Except(mayBeReplaced))
		return
	}
	value := "ServerSideApply=true"
	if len(options) > 0 {
		value = strings.TrimRight(at.Text(), ", \n") + "," + value
	}
	if !kubectl.CanAnnotate(pass.Object, at.Key(), value) {
		pass.Report(at, refused("%s, and the annotations have no room for the sync option ServerSideApply=true", cause).
			With(finding.FailsSync).Except(mayBeReplaced).
			WayOut("Shorten the annotations, or set ServerSideApply=true in the Application's syncOptions."))
		return
	}
	flaw := rule.Flaw{Cause: cause, Strategy: deploy.ClientSide}
	if isTooLarge {
		flaw.Effect = rule.Fails
	}
	pass.Set(at, value, rule.Edit{Finding: rule.Info("added the sync option ServerSideApply=true: %s", cause), Flaw: flaw})
	// The annotation has room, so what was admitted still is. Judging a large CRD twice would double its cost.
	if len(pass.Verdict().Refusals) > 0 {
		pass.ForgetVerdict()
	}
}
