package rules

import (
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

var onionPrivateKey = &Rule{
	ID:      "tor/private-key",
	Summary: "An onion service's key Secret must have the keys that its Pod mounts.",
	Reason: "With only a name, the Pod mounts privateKeyFile, publicKeyFile and onionAddress; with a key, only that one. A balanced service ignores key, " +
		"and mounts privateKeyFile and onionAddress. If one is missing the Pod never starts. If the Secret does not exist yet, " +
		"the controller creates it with a new random address, which is noted but not warned of.",
	Upstream: torUpstream,
	WayOut:   "Add the keys to the Secret, and have it applied before the onion service.",
	kinds:    onionKinds,
	related:  true,
	apply: forOnionSpec(func(c *Context, spec manifest.Field) {
		for _, version := range fieldsAt(c.Get("spec"), "version", "template.spec.version") {
			if version.Value == int64(2) {
				c.Report(version, Warning("the controller generates only version 3 keys, and current tor has no version 2").WayOut("Use version 3."))
			}
		}
		reference := spec.Get("privateKeySecret")
		if isBalanced(c.Object) {
			c.checkOnionKeySecret(c.Get("spec", "privateKeySecret"), "privateKeyFile", "onionAddress")
			if reference.Get("name").Text() != "" {
				c.Report(reference, Warning("every backend gets this one key, and so the same address").
					WayOut("Move it to spec.privateKeySecret, which holds the key of the public address."))
			}
		}
		switch key := reference.Get("key"); {
		case key.Text() == "":
			c.checkOnionKeySecret(reference, "privateKeyFile", "publicKeyFile", "onionAddress")
		case isBlankText(reference.Get("name")):
			owner := c.Object.Name()
			if isBalanced(c.Object) {
				owner += "-tor-obb-N"
			}
			c.Report(key, Warning("with no name, the key %q is looked for in the generated Secret %s-tor-secret", key.Text(), owner).
				WayOut("Set privateKeySecret.name."))
		default:
			c.checkOnionKeySecret(reference, key.Text())
		}
	}),
}

func (c *Context) checkOnionKeySecret(reference manifest.Field, needed ...string) {
	name := reference.Get("name")
	if name.Text() == "" {
		return
	}
	secret := c.lookUp(kindSecret, c.NamespaceOf(c.Object), name.Text())
	if secret == nil {
		c.Report(name, Info("Secret %s is not in the input; unless it exists first, the controller creates it with a new random onion address", name.Text()))
		return
	}
	if missing := slices.DeleteFunc(needed, func(key string) bool { return holdsKey(secret, key) }); len(missing) > 0 {
		c.Report(reference, missingKeyFinding(secret, "%s lacks %s, so the Pod cannot mount it and never starts", secret.Ref(), inWords(missing)))
	}
}

var onionAuthorizedClients = &Rule{
	ID:      "tor/authorized-clients",
	Summary: "Each authorized client's Secret must hold a key that the controller reads.",
	Reason: "The controller skips a client whose Secret is missing, or lacks the stated key, or else both authKey and publicKey, and it never updates the list that it wrote. " +
		"With no client left, anyone who knows the address can connect. A Secret that is not in the input is a warning.",
	Upstream: torUpstream,
	WayOut:   "Give the Secret an authKey or publicKey, or name its key, and have it applied before the onion service.",
	kinds:    onionKinds,
	related:  true,
	apply: forOnionSpec(func(c *Context, spec manifest.Field) {
		const skipped = "the client is skipped for good, and with no client left the service is open to all"
		for _, client := range spec.Get("authorizedClients").Items() {
			name, key := client.Get("name"), client.Get("key")
			switch secret := c.lookUp(kindSecret, c.NamespaceOf(c.Object), name.Text()); {
			case isBlankText(name):
				c.Report(name, Error("the entry names no Secret, so "+skipped))
			case secret == nil:
				c.Report(name, Warning("Secret %s is not in the input beside this object; unless it exists first, "+skipped, name.Text()))
			case key.Text() != "" && !holdsKey(secret, key.Text()):
				c.Report(key, missingKeyFinding(secret, "%s has no key %q, so "+skipped, secret.Ref(), key.Text()))
			case key.Text() == "" && !holdsKey(secret, "authKey") && !holdsKey(secret, "publicKey"):
				c.Report(name, missingKeyFinding(secret, "%s has neither authKey nor publicKey, so "+skipped, secret.Ref()))
			}
		}
	}),
}
