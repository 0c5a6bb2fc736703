package apiserver

import "github.com/preadmit/preadmit/internal/kube/schema"

// pendingFieldManager is replaced by the caller setting Request.FieldManager to argosync.FieldManager.
// To keep the results, do so for every update, also that of a plain apply.
const pendingFieldManager = "argocd-controller"

// Serving is replaced by schema.Serving.
func Serving(crds []*schema.CRD, version string) *schema.CRD { return schema.Serving(crds, version) }
