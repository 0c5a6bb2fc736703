package redact

import "strings"

// Kustomize returns what is safe of an error of kustomize's.
func Kustomize(message string) string {
	return kustomizeVocabulary().redact(maskLiteralsAmongFiles(message))
}

var fileSources = lazyRegexp(`file sources: \[([^\n]*?)\]: `)

// maskLiteralsAmongFiles masks what a generator lists under files as password=VALUE, which was meant for literals.
func maskLiteralsAmongFiles(message string) string {
	match := fileSources().FindStringSubmatch(message)
	if match == nil {
		return message
	}
	for source := range strings.FieldsSeq(match[1]) {
		key, file, _ := strings.Cut(source, "=")
		isFileName := strings.ContainsAny(file, "./") && readable().MatchString(file)
		if file != "" && !isFileName && (credentialName().MatchString(key) || !readable().MatchString(file)) {
			message = strings.NewReplacer("="+file, "="+Mask, "/"+file, "/"+Mask, "'"+file, "'"+Mask, "lstat "+file, "lstat "+Mask).Replace(message)
		}
	}
	return message
}

const (
	quotedPath = `'[^'\n]*'`
	// resourceID is as in "Deployment.v1.apps/web.[noNs]".
	resourceID = `[\w.\[\]-]+/[\w.:\[\]*|^$-]*[\w\]*$]`
	fieldPath  = `[\w./\[\]=*|\\-]+`
)

var kustomizeVocabulary = newVocabulary("; run kustomize build to see it", []phrase{
	// kustomize tries each entry as a file and as a folder, and reports both at every level.
	{`accumulating resources: |accumulation err='accumulating resources from ` + quotedPath +
		`: (?:` + quotedPath + ` must resolve to a file|read [^'\n]*: is a directory|URL is a git repository)': `, "", false},
	{`(?s)': (?:must build at directory|evalsymlink failure).*`, "", false},
	{`accumulation err='`, "", false},
	{`recursed accumulation of path '([^'\n]*)': `, "in $1: ", false},
	safe(`(?:accumulating resources from|merging resources from|recursed merging from path|couldn't make target for path|` +
		`evalsymlink failure on|unable to parse open API definition from) ` + quotedPath + ` ?: `),
	safe(`(?:accumulating components|loading generator plugins|failed to load generator|loading KV pairs|must build at directory|` +
		`not a valid directory|invalid Kustomization|could not load additionalValuesFile|error looking up replacement source|` +
		`error reading helm output): `),
	{`loader.New "`, "", false},
	{`((?:lstat|open|read|stat) [^\n:]*: (?:no such file or directory|permission denied|is a directory|not a directory))"?`, "$1", false},
	safe(`security; file ` + quotedPath + ` is not in or below ` + quotedPath + `|` + quotedPath + `(?: must resolve to a file|` +
		`: file is not directory)|new root ` + quotedPath + ` cannot be absolute`),
	safe(`security; bases in kustomizations found in cloned git repos must be within the repo, but base ` + quotedPath + ` is outside ` +
		quotedPath),
	safe(`cycle detected: (?:candidate root|URI) ` + quotedPath + ` (?:contains visited root|referenced by previous URI) ` + quotedPath),
	safe(`unable to find one of 'kustomization.yaml', 'kustomization.yml' or 'Kustomization' in directory ` + quotedPath + `|` +
		`Found multiple kustomization files under: [^\n]*`),
	safe(`expected kind (?:!= )?'\w*' for path ` + quotedPath + `(?: but got '\w*')?|` +
		`no repo specified for pull, no chart found at ` + quotedPath),
	safe(`Failed to read kustomization file under [^\n]*:\n|(?:apiVersion|kind) (?:for \w+ )?should be [\w./ ]+|` +
		`json: unknown field "[\w.-]+"`),
	safe(`resource with name [\w.-]+ does not match a config with the following GVK [^\n]*`),
	safe(`may not add resource with an already registered id: ` + resourceID),
	safe(`no resource matches strategic merge patch "` + resourceID + `": |unable to find patch target "[\w.:-]*" in .resources.: `),
	safe(`(?:no|multiple) matches for (?:Id|selector|CurId|OrgId) ` + resourceID + `|` +
		`; failed to find unique target for patch ` + resourceID + `|nothing selected by ` + resourceID + `|:` + fieldPath + `$`),
	safe(`(?:fieldPath .` + fieldPath + `. is missing for replacement source ` + resourceID + `|` +
		`unable to find (?:or create )?field "` + fieldPath + `" in replacement target)`),
	safe(`considering field '` + fieldPath + `' of object ` + resourceID + `: |namespace transformation produces ID conflict|` +
		`label name '` + plainName + `' exists in both commonLabels and labels`),
	{`merging from generator &\{.*\}: id resid\.ResId\{Gvk:resid\.Gvk\{[^{}]*Kind:"(\w+)"[^{}]*\}, Name:"([\w.-]*)", ` +
		`Namespace:"[\w-]*"\} `, "the generated $1 $2 ", false},
	safe(`does not exist; cannot merge or replace|exists; can not use behavior: '\w*', behavior must be merge or replace`),
	safe(`(?:add|remove|replace|move|copy|test) operation does not apply: doc is missing (?:from |destination )?(?:path|` +
		`key): "?/[\w./~-]*"?: missing value`),
	safe(`(?:error in remove for path: '[\w./~-]*'|testing value /[\w./~-]* failed|Unable to remove nonexistent key: [\w./-]+|` +
		`Unable to access invalid index: -?\d+)(?:: )?`),
	safe(`(?:env source files|file sources): \[[\w./=() -]*\]: |(?:configmap|secret) [\w.-]+ illegally repeats the key .[\w.-]+.$`),
	{`literal sources `, "literals: ", true},
	{`(?s)(trouble configuring builtin \w+) with config: .\n.*?\n.: `, "$1: ", false},
	safe(`failed to get the patch file from path\([^\n)]*\): |plugin ` + resourceID + ` (?:fails configuration: |not a \w+)|` +
		`unable to load builtin ` + resourceID + `: `),
	safe(`unable to parse SM or JSON patch from \[path: "[^"\n]*"\]`),
	{`failed to run '\S*git ([^'\n]*)': `, "git $1: ", true},
	{`Get "[^"\s]*": `, "$0", true},
}, parserWording, systemWording, kustomizeWording)

const kustomizeWording = `missing (?:metadata\.name|kind|Resource metadata|value)|invalid literal source|expected key=value|` +
	`has invalid utf8 bytes|illegally repeats the key|is not a valid key name|must have a name|kustomization\.yaml is empty|` +
	`unable to parse SM or JSON patch|illegally qualifies as both an SM and JSON patch|must specify a target for (?:JSON )?patch|` +
	`must specify one of patch and path|patch and path can't be set at the same time|patch appears to be empty|` +
	`empty file path and empty (?:jsonOp|patch content)|must specify the target name|` +
	`Multiple Strategic-Merge Patches in one .patches. entry is not allowed to set .patches.target. field|wrong [Nn]ode [Kk]ind|` +
	`expected (?:Scalar|Mapping|Sequence)Node(?: but got| was) \w+Node|expected sequence or mapping node|expected 1 resource|` +
	`options\.index -?\d+ is out of bounds|delimiter option can only be used with scalar nodes|` +
	`replacements must specify a source and at least one target|target must specify resources to select|` +
	`cannot specify both path and inline replacement|operation does not apply|test failed|invalid index referenced|Unexpected kind|` +
	`cannot be mapped to a field in the set of known resources|not found in corresponding resource|found multiple objects|` +
	`validator shouldn't modify the resource map|chart name cannot be empty|valuesMerge must be one of|could not parse values file|` +
	`could not merge values|requires helm V3 or V4|no 'git' program on path|HTTP Error|hit \w+ timeout|url path exits repo|` +
	`refers to directory outside of repo|is ambiguous|error parsing regexp|conflicting fieldspecs|is not a string`
