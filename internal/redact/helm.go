package redact

import "slices"

// Helm returns what is safe of an error of Helm's.
func Helm(message string) string { return helmVocabulary().redact(message) }

// HelmCause returns the first of Helm's fixed wordings in a message, or "".
func HelmCause(message string) string { return helmVocabulary().wording.FindString(message) }

var helmVocabulary = newVocabulary("; run helm itself to see it",
	slices.Concat(templatePhrases, schemaPhrases, chartPhrases),
	parserWording, systemWording, templateWording, chartWording)

const (
	templatePlace = `(?:template: )?([^\s:"]+/templates/[^\n:"]+:\d+:\d+):?\s+executing "[^"\n]*" at `
	// fieldsOnly is an action with no literal in it.
	fieldsOnly = `[\w.$|() ]+`
)

var templatePhrases = []phrase{
	// This is what the chart passes to "fail" or "required".
	safe(`(?s)execution error at \([^\n)]*\): .*`),
	// The cause comes after a thousand places.
	{templatePlace + `(?s:.*)rendering template has a nested reference name(?s:.*)`, "$1: templates include each other without end", false},
	// The text that tpl runs is a value, and so are the names in it.
	{templatePlace + `<(tpl [\w.$|() ]+)>:\s+`, "$1: at <$2>: ", true},
	{templatePlace + `<tpl (?s:.*?)>:\s+`, "$1: at <tpl …>: ", true},
	// So is the name of a template that is not spelled out.
	{templatePlace + `<(include [.$(][\w.$|() ]*)>:\s+`, "$1: at <$2>: ", true},
	{templatePlace + `<(` + fieldsOnly + `|(?:include|\{\{template) "` + plainName + `"[\w.$|() ]*\}*)>:\s+`, "$1: at <$2>: ", false},
	{templatePlace + `<(include "` + plainName + `"|[\w.$]*)(?s:.*?)>:\s+`, "$1: at <$2 …>: ", false},
	safe(`error calling include:\s+`),
	{`error calling \w+: `, "$0", true},
	safe(`(?:template: no )?template "` + plainName + `" (?:not defined|associated with template "gotpl")`),
	safe(`nil pointer evaluating ` + goType + `$|can't evaluate field \w+ in type ` + goType + `$`),
	safe(`(?:wrong type for value|invalid value); expected ` + goType + `(?:; got ` + goType + `)?$`),
	safe(`wrong number of args for \w+: want (?:at least )?\d+ got \d+|\w+ is not a method but has arguments`),
	safe(`parse error (?:at|in) \([^\n)]*\): `),
	safe(`function "\w+" not defined|undefined variable "\$\w*"|bad character U\+\w+ '.'|unexpected (?:"\W{1,2}"|<\w+>) in \w+|` +
		`unclosed action started at \S+`),
	{`U\+[0-9A-F]+$`, "an action has the character $0", false},
	safe(`YAML parse error on [^\n:]+: `),
}

const templateWording = `error calling (?:tpl|include)|cannot parse template|nil pointer evaluating|can't evaluate field|` +
	`range can't iterate over|wrong type for value|invalid value|wrong number of args|not defined|undefined variable|no template|` +
	`can't give argument to non-function|index of (?:untyped nil|nil pointer)|index out of range|can't index item of type|` +
	`len of (?:untyped nil|nil pointer)|map has no entry for key|incompatible types for comparison|invalid type for comparison|` +
	`non-comparable type|invalid memory address or nil pointer dereference|` +
	`interface conversion: interface \{\} is ` + goType + `, not ` + goType + `|reflect: call of reflect\.Value\.\w+ on \w+ Value|` +
	`assignment to entry in nil map|integer divide by zero|unable to parse url|error parsing regexp|illegal base64 data|` +
	`rendering template has a nested reference name|exceeded maximum template depth|unexpected (?:\{\{(?:end|else)\}\}|EOF|right paren)|` +
	`unclosed (?:action|comment|left paren)|unterminated (?:raw )?quoted string|unterminated character constant|bad number syntax|` +
	`missing value for (?:if|range|with|command)|comment ends before closing delimiter|multiple definition of template|bad character`

// schemaPhrases print what the schema asks for, and never what it got.
var schemaPhrases = []phrase{
	safe(`values don't meet the specifications of the schema\(s\) in the following chart\(s\):`),
	safe(`\n+[\w.-]+:(?m:$)|\s+- at '[\w./~-]*': `),
	{`\s+- at ` + singleQuoted + `: `, " - at …: ", false},
	safe(`got (?:null|boolean|number|integer|string|array|object), want [a-z ]+|validation failed|false schema|` +
		`'\w+' failed(?:, none matched|, subschemas \d+, \d+ matched)?`),
	safe(`(?:missing|additional) propert(?:y|ies) (?:'[\w./-]+'(?:, )?)+(?: not allowed)?(?m:$)|value must be [^\n]*|` +
		`items at \d+ and \d+ are equal`),
	safe(`properties (?:'[\w./-]+'(?:, )?)+ required, if '[\w./-]+' exists`),
	{`(?:additional properties|invalid propertyName) [^\n]*`, "a property is not allowed", false},
	{`((?:min|max|exclusiveM|multipleOf)\w*): got \S+, (want \S+)`, "$1: $2", false},
	{singleQuoted + ` (does not match pattern ` + singleQuoted + `)`, "the value $1", false},
	{singleQuoted + ` (is not valid [\w-]+): [^\n]*`, "the value $1", false},
	safe(`\s*"file:///values.schema.json#" is not valid against metaschema: jsonschema validation failed with '[^'\s]*'`),
	{`\s*failing loading "[^"\s]*": `, "$0", true},
	// Helm before 3.18.5 has another library.
	safe(`\n- (?:\(root\)|[\w.-]+): (?:Invalid type\. Expected: [\w\[\],]+, given: \w+|[\w.-]+ is required|` +
		`Additional property [\w.-]+ is not allowed|[\w.-]+ must be one of the following: [^\n]*)`),
}

var chartPhrases = []phrase{
	{`(?i:an error occurred while checking for chart dependencies)[^\n:]*: `, "", false},
	safe(`found in Chart.yaml, but missing in charts/ directory: [\w., -]+`),
	safe(`chart requires kubeVersion: [^\n]* which is incompatible with Kubernetes \S+`),
	safe(`cannot load [\w.-]+: |error unpacking (?:subchart )?(?:tar )?\S+ in \S+: |failed to parse [^\n:]+: |validation: `),
	safe(`chart\.metadata\.\w+ (?:is required|must be application or library|"[\w.+-]*" is invalid)`),
	safe(`(?:more than one )?dependency (?:with name or alias )?"[\w.-]*"(?: has disallowed characters in the alias|` +
		` has an invalid version/constraint format)?`),
	safe(`cannot load irregular file [^\n]* as it has file mode type bits set|error evaluating symlink [^\n:]*: (?:EvalSymlinks: )?|` +
		`(?:lstat|stat|open|error reading) [^\n:]*: `),
	safe(`type mismatch on [\w.-]+: |unknown flag: --[a-z-]+|chart file "[^"\n]*" is larger than the maximum file size \d+`),
	{`failed parsing --set[\w-]* data: `, "$0", true},
	safe(`the lock file \([\w.]+\) is out of sync with the dependencies file \([\w.]+\)\. Please update the dependencies`),
	safe(`can't get a valid version for (?:\d+ subchart\(s\): |repositories )[^\n]*|no repository definition for [^\n]*`),
	safe(`could not (?:download|find) \S*: |failed to fetch \S+ : |directory \S+ not found|` +
		`looks like "[^"\s]*" is not a valid chart repository or cannot be reached: `),
	safe(`chart "?[\w.-]+"? (?:version "[^"\n]*" )?not found in \S+(?: repository)?|` +
		`dependency [\w.-]+ at version \S+ does not satisfy the constraint [^\n]*`),
}

const chartWording = `library charts are not installable|Chart\.yaml file is missing|has no value|error parsing index|` +
	`invalid release name|no cached repo(?:sitory)?|could not find protocol handler|invalid chart URL format|improper constraint|` +
	`unsupported chart version|does not appear to be a gzipped archive|larger than the maximum|error evaluating symlink`
