package report

import "github.com/preadmit/preadmit/internal/finding"

// Respell rewrites each path of the report, and each message, since one may name a path. It changes what the report refers to.
func (r Report) Respell(change func(text string) string) {
	each := func(texts ...*string) {
		for _, text := range texts {
			*text = change(*text)
		}
	}
	for i := range r.Apps {
		r.Apps[i].respell(each)
	}
	for i := range r.Skipped {
		each(&r.Skipped[i].Path, &r.Skipped[i].Reason)
	}
	for _, env := range r.Plan.Environments {
		for i := range env.Roots {
			each(&env.Roots[i])
		}
		for i := range env.Gaps {
			each(&env.Gaps[i].Name, &env.Gaps[i].Position.File, &env.Gaps[i].Reason)
		}
	}
}

func (o *Outcome) respell(each func(...*string)) {
	origins := []*Origin{&o.Origin}
	for i := range o.Lineage.Via {
		origins = append(origins, &o.Lineage.Via[i])
	}
	for _, origin := range origins {
		each(&origin.Path, &origin.ValueFile)
		for i := range origin.ValueFiles {
			each(&origin.ValueFiles[i])
		}
	}
	for i := range o.Notes {
		each(&o.Notes[i].File)
	}
	for i := range o.Failures {
		each(&o.Failures[i].Position.File, &o.Failures[i].Message)
	}
	ofRecord := func(record *finding.Record) { each(&record.Position.File, &record.Message, &record.WayOut) }
	for _, object := range o.Objects {
		for i := range object.Records {
			ofRecord(&object.Records[i])
		}
		for i := range object.Known {
			ofRecord(&object.Known[i].Record)
		}
	}
}
