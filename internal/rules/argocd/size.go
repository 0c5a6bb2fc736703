package argocd

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/rule"
)

// mostGrowth rules out small objects without encoding them. It is how much larger a byte gets: JSON spells < in six, and an annotation counts once more as itself.
const mostGrowth = 7

var largeObjects = &rule.Rule{
	ID:      "argocd/large-objects",
	Summary: "Adds the sync option ServerSideApply=true to an object that is too large for client-side apply.",
	Reason: "Client-side apply copies the whole object into an annotation, and the API server allows 256 KiB of annotations. The sync of a large CRD or ConfigMap " +
		"fails with metadata.annotations: Too long. Other sync options are kept, and an object with Replace=true needs nothing.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/sync-options.md",
	WayOut:   "Add ServerSideApply=true to the object's argocd.argoproj.io/sync-options annotation in the source.",
	Phase:    rule.Store,
	Run:      applyLargeObjectServerSide,
}

func applyLargeObjectServerSide(pass *rule.Pass) {
	if pass.Size().Bytes*mostGrowth < argosync.AnnotationRoom {
		return
	}
	at := pass.Get("metadata", "annotations", argosync.OptionsAnnotation)
	options := config.SplitList(at.Text())
	if slices.Contains(options, "ServerSideApply=true") || slices.Contains(options, "Replace=true") || (at.Text() == "" && !at.IsBlankText()) || !pass.Object.CanSet(at.Path) {
		return
	}
	size := argosync.ClientSideSize(pass.Object)
	if size <= argosync.AnnotationRoom {
		return
	}
	const cause = "client-side apply would need %d KiB of annotations, and 256 are allowed"
	if slices.Contains(options, "ServerSideApply=false") {
		pass.Report(at, rule.Warning(cause+", but the object sets ServerSideApply=false", size>>10))
		return
	}
	value := "ServerSideApply=true"
	if len(options) > 0 {
		value = strings.TrimRight(at.Text(), ", \n") + "," + value
	}
	if !argosync.CanAnnotate(pass.Object, at.Key(), value) {
		pass.Report(at, rule.Warning(cause+", and the annotations have no room for the sync option ServerSideApply=true", size>>10).
			WayOut("Shorten the annotations, or set ServerSideApply=true in the Application's syncOptions."))
		return
	}
	pass.Set(at, value, rule.Info("added the sync option ServerSideApply=true: "+cause, size>>10))
	// The annotation has room, so what was admitted still is. Judging a large CRD twice would double its cost.
	if len(pass.Verdict().Refusals) > 0 {
		pass.ForgetVerdict()
	}
}
