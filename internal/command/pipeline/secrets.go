package pipeline

import "github.com/preadmit/preadmit/internal/redact"

// Secrets returns the app's own. Its records have them masked already.
func (r *Result) Secrets() *redact.Secrets { return &r.run.Secrets }
