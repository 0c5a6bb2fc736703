package tor

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var privateKey = &rule.Rule{
	ID:      "tor/private-key",
	Summary: "An onion service's key Secret must have the keys that its Pod mounts.",
	Reason: "With only a name, the Pod mounts privateKeyFile, publicKeyFile and onionAddress; with a key, only that one. A balanced " +
		"service ignores key, and mounts privateKeyFile and onionAddress. If one is missing the Pod never starts. If the Secret does not exist " +
		"yet, the controller creates it with a new random address, which is noted but not warned of.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_deployment.go",
	WayOut:   "Add the keys to the Secret, and have it applied before the onion service.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Reads:    []schema.GroupKind{inventory.Secret},
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		for _, version := range pass.Get("spec").Select("version", "template.spec.version") {
			if version.Value == int64(2) {
				pass.Report(version, rule.Warning("the controller generates only version 3 keys, and current tor has no version 2").
					WayOut("Use version 3."))
			}
		}
		reference := spec.Get("privateKeySecret")
		if isBalanced(pass.Object) {
			checkKeySecret(pass, pass.Get("spec", "privateKeySecret"), "privateKeyFile", "onionAddress")
			if reference.Get("name").Text() != "" {
				pass.Report(reference, rule.Warning("every backend gets this one key, and so the same address").
					WayOut("Move it to spec.privateKeySecret, which holds the key of the public address."))
			}
		}
		switch key := reference.Get("key"); {
		case key.Text() == "":
			checkKeySecret(pass, reference, "privateKeyFile", "publicKeyFile", "onionAddress")
		case reference.Get("name").IsBlankText():
			owner := pass.Object.Name()
			if isBalanced(pass.Object) {
				owner += "-tor-obb-N"
			}
			pass.Report(key, rule.Warning("with no name, the key %q is looked for in the generated Secret %s-tor-secret", key.Text(), owner).
				WayOut("Set privateKeySecret.name."))
		default:
			checkKeySecret(pass, reference, key.Text())
		}
	}),
}

func checkKeySecret(pass *rule.Pass, reference manifest.Field, needed ...string) {
	name := reference.Get("name")
	if name.Text() == "" {
		return
	}
	secret := pass.Objects.LookUp(inventory.Secret, pass.Object.LiveNamespace(), name.Text())
	if secret == nil {
		pass.Report(name, rule.Info("Secret %s is not in the input; unless it exists first, "+
			"the controller creates it with a new random onion address", name.Text()))
		return
	}
	if missing := slices.DeleteFunc(needed, func(key string) bool { return inventory.HasKey(secret, key) }); len(missing) > 0 {
		pass.Report(reference, checks.MissingKeyFinding(secret, "%s lacks %s, so the Pod cannot mount it and never starts",
			secret.Ref(), rule.InWords(missing)))
	}
}

var authorizedClients = &rule.Rule{
	ID:      "tor/authorized-clients",
	Summary: "Each authorized client's Secret must have a key that the controller reads.",
	Reason: "The controller skips a client whose Secret is missing, or lacks the stated key, or else both authKey and publicKey, and it " +
		"never updates the list that it wrote. With no client left, anyone who knows the address can connect. A Secret that is not in the " +
		"input is a warning.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_secret_authorizedclients.go",
	WayOut:   "Give the Secret an authKey or publicKey, or name its key, and have it applied before the onion service.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Reads:    []schema.GroupKind{inventory.Secret},
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		const skipped = "the client is skipped forever, and with no client left the service is open to all"
		for _, client := range spec.Get("authorizedClients").Items() {
			name, key := client.Get("name"), client.Get("key")
			secret := pass.Objects.LookUp(inventory.Secret, pass.Object.LiveNamespace(), name.Text())
			switch {
			case name.IsBlankText():
				pass.Report(name, rule.Error("the entry names no Secret, so "+skipped))
			case secret == nil:
				pass.Report(name, rule.Warning("Secret %s is not in the input beside this object; unless it exists first, "+skipped, name.Text()))
			case key.Text() != "" && !inventory.HasKey(secret, key.Text()):
				pass.Report(key, checks.MissingKeyFinding(secret, "%s has no key %q, so "+skipped, secret.Ref(), key.Text()))
			case key.Text() == "" && !inventory.HasKey(secret, "authKey") && !inventory.HasKey(secret, "publicKey"):
				pass.Report(name, checks.MissingKeyFinding(secret, "%s has neither authKey nor publicKey, so "+skipped, secret.Ref()))
			}
		}
	}),
}
