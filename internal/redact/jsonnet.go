package redact

// Jsonnet returns what is safe of an error of Jsonnet's.
func Jsonnet(message string) string { return jsonnetVocabulary().redact(message) }

var jsonnetVocabulary = newVocabulary("; run jsonnet to see it", []phrase{
	safe(`\S+sonnet:[\d:()-]+ `),
	safe(`(?:Unknown variable|Undefined external variable|Missing argument|Field does not exist): [\w.-]+$|function has no parameter \w+$`),
	safe(`Unexpected type \w+(?:, expected \w+)?$|Index -?\d+ out of bounds, not within \[0, \d+\)$|` +
		`Expected token (?:\w+|"\W") but got (?:end of file|"\W")$`),
}, `max stack frames exceeded\.?|max manifest depth exceeded|Division by zero\.?|Object assertion failed\.?|Assertion failed\.?|`+
	`Duplicate field(?: name)?|Field does not exist|Expected token (?:\w+|"\W")|`+
	`Expected a comma before next (?:field|array element|function argument)|Unexpected:? end of file|Unexpected|Did not expect|`+
	`Unterminated String|Could not lex the character|Text block not terminated|couldn't manifest function as JSON|`+
	`is not a base \d+ integer|failed to parse (?:JSON|YAML)|Not enough values to format|Too many values to format|Format required number|`+
	`Overflow|Not a number`)
