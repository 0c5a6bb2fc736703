package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// lackOf is the weakest evidence, so any sign that the object comes from elsewhere is enough against it. The cheap signs come first.
func lackOf(pass *rule.Pass, reference inventory.Reference) Absence {
	target := reference.Target
	isJudged := pass.App.Role == deploy.Managed && !reference.IsOptional && !isSubject(reference) && target.Namespace != ""
	mayBeHidden := slices.Contains(pass.Unseen, rule.Unseen{}) || IsHidden(pass, target.Key)
	if !isJudged || isOfCluster(target) || mayBeHidden || isUnchanged(pass) || !isKeptInGit(pass, target) {
		return Absence{}
	}
	if mayBeMade(pass, target) || wasNamed(pass, reference) {
		return Absence{}
	}
	cause := fmt.Sprintf("no app has or makes the %s %q in the namespace %q%s; unless it is made by other means",
		target.Kind.Kind, target.Name, target.Namespace, hintFor(pass, target))
	return Absence{Evidence: IsUnmade, cause: cause, wayOut: "Correct the name or the namespace, or add the object."}
}

// isOfCluster reports whether Kubernetes, OpenShift or a mesh provides the target.
func isOfCluster(target inventory.Target) bool {
	everywhere := []string{
		"kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "linkerd-identity-trust-roots", "builder", "deployer", "pipeline",
		"kubernetes",
	}
	return slices.Contains(everywhere, target.Name) || strings.HasPrefix(target.Namespace, "kube-") ||
		strings.HasPrefix(target.Namespace, "openshift")
}

// isKeptInGit reports whether the repository is where one would expect to find the target.
func isKeptInGit(pass *rule.Pass, target inventory.Target) bool {
	isOwn := target.Namespace == pass.Object.LiveNamespace()
	switch {
	// The rules about RBAC speak of a Role that is in another namespace.
	case target.Kind == inventory.Role && pass.Objects.LookUpAnywhere(target.Kind, target.Name) != nil:
		return false
	case !isOwn && !slices.ContainsFunc(pass.Objects.AllIn(target.Namespace), inventory.IsWorkload):
		return false
	case target.Kind == inventory.Secret:
		return keepsSecretsInGit(pass.Objects)
	case strings.Contains(target.Kind.Group, ".") && target.Kind != inventory.Role:
		return len(pass.Objects.OfKind(target.Kind)) > 0
	}
	return true
}

// keepsSecretsInGit reports whether nearly all the needed Secrets come from manifests. Many teams make them by hand.
func keepsSecretsInGit(objects inventory.Inventory) bool {
	return inventory.Memo(objects, "Secrets are in Git", func() bool {
		const providedForOneLacking = 20
		provided, lacking := 0, 0
		for one, isNeeded := range usesIn(objects) {
			switch {
			case !isNeeded || one.target.Kind != inventory.Secret:
			case isProvided(objects, one.target):
				provided++
			default:
				lacking++
			}
		}
		return provided > 0 && lacking <= 1+provided/providedForOneLacking
	})
}

func mayBeMade(pass *rule.Pass, target inventory.Target) bool {
	type ofTarget inventory.Target
	hasMaker := inventory.Memo(pass.Objects, ofTarget(target), func() bool {
		return slices.ContainsFunc(pass.Objects.AllIn(target.Namespace), func(o *manifest.Object) bool { return mayMake(o, target) })
	})
	// A custom resource would find its own mention.
	isData := target.Kind == inventory.Secret || target.Kind == inventory.ConfigMap || target.Kind == inventory.ServiceAccount
	return hasMaker || (isData && inventory.IsWorkload(pass.Object) && pass.Objects.IsMentioned(target))
}

// The API groups whose objects make nothing that inventory does not know of, and those that name what they make after themselves.
var (
	inertGroups = []string{
		"argoproj.io", "autoscaling.k8s.io", "bitnami.com", "cert-manager.io", "cilium.io", "external-secrets.io",
		"generators.external-secrets.io", "keda.sh", "networking.istio.io", "security.istio.io", "route.openshift.io", "traefik.io",
		"traefik.containo.us", "velero.io", "ricoberger.de", "onepassword.com", "secrets.hashicorp.com", "barmancloud.cnpg.io",
	}
	namingGroups = []string{inventory.PostgresCluster.Group, inventory.Kafka.Group, "monitoring.coreos.com", "opentelemetry.io"}
)

// mayMake reports whether an object of the target's namespace may bring it about in a way that is not known.
func mayMake(o *manifest.Object, target inventory.Target) bool {
	switch kind := o.Kind().GroupKind(); {
	case kind == inventory.StatefulSet:
		return target.Kind == inventory.Claim && strings.Contains(target.Name, "-"+o.Name()+"-")
	case slices.Contains(roleKinds, kind):
		return mayCreate(o, target.Kind)
	case kind == inventory.Gateway:
		return strings.Contains(target.Name, o.Name()+"-") || strings.HasSuffix(target.Name, "-"+o.Name())
	case strings.HasSuffix(kind.Kind, "Monitor") || kind.Kind == "PrometheusRule":
		return false
	case slices.Contains(namingGroups, kind.Group):
		return target.Kind.Group == "" && strings.Contains(target.Name, o.Name())
	case kind.Kind == "ArgoCD" || strings.Contains(kind.Kind, "Workflow") || strings.HasPrefix(kind.Kind, "Event"):
		return true
	default:
		return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io") && !slices.Contains(inertGroups, kind.Group)
	}
}

// mayCreate reports whether a role lets a Job or a controller create objects of a kind.
func mayCreate(role *manifest.Object, kind schema.GroupKind) bool {
	return slices.ContainsFunc(role.Get("rules").Items(), func(grant manifest.Field) bool {
		return Covers(grant.Get("verbs"), "create") && Covers(grant.Get("resources"), strings.ToLower(kind.Kind)+"s")
	})
}

// isUnchanged spares [wasNamed] the parsing of the base revision's copy.
func isUnchanged(pass *rule.Pass) bool {
	old := pass.Base.Previous(pass.Object)
	return old != nil && pass.Object.IsCopyOf(old)
}

// wasNamed reports whether the base revision had the same reference, which then presumably works.
func wasNamed(pass *rule.Pass, reference inventory.Reference) bool {
	if old := pass.Base.Previous(pass.Object); old != nil && slices.Contains(TextsBelow(old.Get("spec")), reference.At.Text()) {
		return true
	}
	_, wasUsed := usesIn(pass.Base.Objects())[use{reference.Target, purposeOf(pass.Object, reference)}]
	return wasUsed
}

// hintFor names what may have been meant: a longer or shorter name, or the same name in another namespace.
func hintFor(pass *rule.Pass, target inventory.Target) string {
	// MayBeIn would copy the whole namespace for each finding.
	for _, namespace := range []string{target.Namespace, ""} {
		for _, o := range pass.Objects.In(target.Kind, namespace) {
			if strings.Contains(o.Name(), target.Name) || strings.Contains(target.Name, o.Name()) {
				return fmt.Sprintf(" (there is %q)", o.Name())
			}
		}
	}
	if other := pass.Objects.LookUpAnywhere(target.Kind, target.Name); other != nil {
		return fmt.Sprintf(" (there is one in %q)", other.LiveNamespace())
	}
	return ""
}
