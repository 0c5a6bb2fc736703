package render

import "github.com/preadmit/preadmit/internal/redact"

// redactParser is for an error from reading YAML or JSON.
func redactParser(err error) string { return redact.Parser(err) }

// printable is for a name or a URL from the input.
func printable(text string) string { return redact.Line(text) }
