package argocd

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

// calledServices returns the Services that a workload seems to call from a container that Argo CD waits to see end.
// A server is left out, since it may be ready without them.
func calledServices(pass *rule.Pass) (found []inventory.Reference) {
	o := pass.Object
	if !inventory.IsWorkload(o) {
		return nil
	}
	isTask := o.Kind().Kind == "Job" || (o.Kind().Kind == "Pod" && pass.Schedule(o).IsHook)
	containers := inventory.PodTemplateOf(o).Select("spec.initContainers[]")
	if isTask {
		containers = inventory.ContainersOf(o)
	}
	for _, container := range containers {
		if container.Get("restartPolicy").Text() == "Always" {
			continue
		}
		for _, address := range addressesOf(pass, container, isTask) {
			if name := serviceAt(address.text, o.LiveNamespace()); name != "" {
				service := inventory.Target{Kind: inventory.Service, Key: inventory.Key{Namespace: o.LiveNamespace(), Name: name}}
				found = append(found, inventory.Reference{At: address.at, Target: service})
			}
		}
	}
	return found
}

func addressesOf(pass *rule.Pass, container manifest.Field, isTask bool) (addresses []word) {
	variables := variablesOf(pass, container)
	// A server's init container often has the server's variables, and no use for them.
	if isTask {
		addresses = variables.addresses()
	}
	for _, command := range commandsOf(container, variables.expand) {
		addresses = append(addresses, addressesIn(command)...)
		if isTask && !slices.ContainsFunc(command, handlesText) {
			addresses = append(addresses, slices.DeleteFunc(command, func(w word) bool { return !databaseURL.MatchString(w.text) })...)
		}
	}
	return addresses
}

const (
	databaseWord = `(DB|DATABASE|DATASOURCE|SQL|MYSQL|MSSQL|MARIADB|POSTGRES|POSTGRESQL|PG|MONGO|MONGODB)`
	addressWord  = `([_.-](.*[_.-])?)?(HOSTS?|HOSTNAME|URL|URI|DSN|ADDR|ADDRESS|SERVERS?|ENDPOINT)$`
)

var (
	databaseVariable = regexp.MustCompile(`(?i)(^|[_.-])` + databaseWord + addressWord)
	cacheVariable    = regexp.MustCompile(`(?i)(^|[_.-])(REDIS|VALKEY)` + addressWord)
	databaseURL      = regexp.MustCompile(`(^|[=:])(postgres|postgresql|mysql|mariadb|mongodb|sqlserver|redis)://`)
	variableUse      = regexp.MustCompile(`\$(\w+|\{\w+\}|\(\w+\))`)
)

// environment has a container's variables by name. It leaves out Secrets, whose values no message may give away.
type environment map[string]variable

type variable struct {
	word
	// isShared says that it comes with all the keys of a ConfigMap.
	isShared bool
}

func variablesOf(pass *rule.Pass, container manifest.Field) environment {
	dataOf := func(name manifest.Field) map[string]string {
		if o := pass.Objects.LookUp(inventory.ConfigMap, pass.Object.LiveNamespace(), name.Text()); o != nil {
			return o.Get("data").TextMap()
		}
		return nil
	}
	all := environment{}
	for _, source := range container.Select("envFrom[]") {
		at := source.Get("configMapRef", "name")
		for key, value := range dataOf(at) {
			all[source.Get("prefix").Text()+key] = variable{word{value, at}, true}
		}
	}
	for _, entry := range container.Select("env[]") {
		value := word{all.expand(entry.Get("value").Text()), entry.Get("value")}
		if from := entry.Get("valueFrom", "configMapKeyRef"); from.IsSet() {
			value = word{dataOf(from.Get("name"))[from.Get("key").Text()], from.Get("key")}
		}
		all[entry.Get("name").Text()] = variable{word: value}
	}
	return all
}

// expand fills in only values that can be a host or URL, which also keeps a chain of them from growing.
func (e environment) expand(text string) string {
	const longest, longestText = 512, 64 << 10
	if len(text) > longestText {
		return text
	}
	return variableUse.ReplaceAllStringFunc(text, func(use string) string {
		if value := e[strings.Trim(use, "${}()")].text; value != "" && len(value) <= longest && !strings.ContainsAny(value, " \n") {
			return value
		}
		return use
	})
}

// addresses goes by the variables' names. Other addresses are often handed to a task that does not use them,
// and so is a cache's, when it comes with all of an app's settings.
func (e environment) addresses() []word {
	var databases, caches []word
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if databaseVariable.MatchString(name) {
			databases = append(databases, e[name].word)
		} else if !e[name].isShared && cacheVariable.MatchString(name) {
			caches = append(caches, e[name].word)
		}
	}
	if len(databases) > 0 {
		return databases
	}
	return caches
}

// serviceAt returns the name that a URL or host gives a Service of the namespace, or "".
func serviceAt(address, namespace string) string {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address, _, _ = strings.Cut(rest, "/")
	}
	host := address[strings.LastIndexByte(address, '@')+1:]
	if end := strings.IndexFunc(host, func(r rune) bool { return !checks.IsAlphanumeric(r) && r != '-' && r != '.' }); end >= 0 {
		// Anything else, such as a variable, may continue the name.
		if !strings.ContainsRune(":/?,;", rune(host[end])) {
			return ""
		}
		host = host[:end]
	}
	name, domain, _ := strings.Cut(host, ".")
	if stated, zone, _ := strings.Cut(domain, "."); domain == "" || (stated == namespace && (zone == "" || strings.HasPrefix(zone, "svc"))) {
		return name
	}
	return ""
}
