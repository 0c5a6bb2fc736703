package fetch

import "github.com/preadmit/preadmit/internal/redact"

// Redact only passes on. Replace it with redact.Address.
func Redact(text string) string { return redact.Address(text) }
