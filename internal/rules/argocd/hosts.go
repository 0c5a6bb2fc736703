package argocd

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/operator"
)

// hostsOfHook returns the Services that a hook may call. A hook that cannot reach one fails, where a server would retry.
func hostsOfHook(o *manifest.Object) []inventory.Reference {
	if _, isHook := argosync.Phases(o); !isHook || !inventory.IsWorkload(o) {
		return nil
	}
	var found []inventory.Reference
	add := func(at manifest.Field, address string) {
		if name := serviceAt(address, o.LiveNamespace()); name != "" {
			found = append(found, inventory.Reference{At: at, Target: inventory.Target{Kind: inventory.Service, Key: inventory.Key{Namespace: o.LiveNamespace(), Name: name}}})
		}
	}
	for _, container := range inventory.ContainersOf(o) {
		for _, entry := range container.Get("env").Items() {
			if value := entry.Get("value"); isDatabaseAddress(entry.Get("name").Text()) {
				add(value, value.Text())
			}
		}
		for _, argument := range container.Select("command[]", "args[]") {
			for word := range strings.FieldsSeq(argument.Text()) {
				if strings.Contains(word, "://") {
					add(argument, word)
				}
			}
		}
	}
	return found
}

// isDatabaseAddress goes by a variable's name. Other addresses are often handed to a hook that does not use them.
func isDatabaseAddress(variable string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(variable), word) })
	}
	return has("DB", "DATABASE", "SQL", "POSTGRES", "PG", "MONGO") && has("HOST", "URL", "URI", "DSN", "ADDR", "SERVER")
}

// serviceAt returns the name that a URL or host gives a Service of the namespace, or "".
func serviceAt(address, namespace string) string {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address, _, _ = strings.Cut(rest, "/")
	}
	host := address[strings.LastIndexByte(address, '@')+1:]
	if end := strings.IndexFunc(host, func(r rune) bool { return !operator.IsAlphanumeric(r) && r != '-' && r != '.' }); end >= 0 {
		host = host[:end]
	}
	name, domain, _ := strings.Cut(host, ".")
	if stated, zone, _ := strings.Cut(domain, "."); domain == "" || (stated == namespace && (zone == "" || strings.HasPrefix(zone, "svc"))) {
		return name
	}
	return ""
}
