package report

import (
	"slices"

	"github.com/preadmit/preadmit/internal/redact"
)

// Masked hides each app's Secrets in every app, and the credentials of URLs. It comes before
// any format, since those shorten lines. It changes what the report refers to.
func (r Report) Masked() Report {
	var secrets redact.Secrets
	secrets.Join(r.Secrets)
	for _, outcome := range r.Apps {
		secrets.Join(outcome.Secrets)
	}
	m := secrets.Masker()
	for i := range r.Apps {
		r.Apps[i].mask(m)
	}
	for i, skip := range r.Skipped {
		r.Skipped[i].Reason = m.Text(skip.Reason)
	}
	if r.Plan != nil {
		for i, notice := range r.Plan.Notices {
			r.Plan.Notices[i] = m.Text(notice)
		}
		for _, env := range r.Plan.Environments {
			for i, gap := range env.Gaps {
				env.Gaps[i].Name, env.Gaps[i].Reason = m.Name(gap.Name), m.Text(gap.Reason)
			}
		}
	}
	return r
}

func (o *Outcome) mask(m *redact.Masker) {
	o.Path, o.Cluster = redact.URLs(o.Path), redact.URLs(o.Cluster)
	// A cached render has the same notes.
	o.Notes = slices.Clone(o.Notes)
	for i, note := range o.Notes {
		o.Notes[i].File, o.Notes[i].Message = redact.URLs(note.File), m.Text(note.Message)
	}
	for i, failure := range o.Failures {
		o.Failures[i].Position.File, o.Failures[i].Message = redact.URLs(failure.Position.File), m.Text(failure.Message)
	}
	for i := range o.Objects {
		o.Objects[i].mask(m)
	}
	for i := range o.Changes {
		o.Changes[i].mask(m)
	}
}

func (c *Change) mask(m *redact.Masker) {
	c.Mask(m)
	c.Note = m.Text(c.Note)
	c.Before, c.After = m.Diff(c.Before, c.After)
	if c.Replaces != nil {
		c.Replaces.mask(m)
	}
}

func (o *Object) mask(m *redact.Masker) {
	o.Mask(m)
	for i := range o.Records {
		o.Records[i].Mask(m)
	}
	for i := range o.Known {
		o.Known[i].Mask(m)
	}
	if o.Preview != nil {
		o.Preview.Before, o.Preview.After = m.Diff(o.Preview.Before, o.Preview.After)
	}
}
