package pipeline

import "github.com/preadmit/preadmit/internal/manifest"

// caveatRule stands for a rule in a record that is about no object.
const caveatRule = "settings"

// Caveats returns what the settings mean for every verdict of the job.
func (r *Result) Caveats() []string { return r.run.Cluster().Caveats() }

func (r *Result) caveatRecords() []manifest.Record {
	var records []manifest.Record
	for _, caveat := range r.Caveats() {
		records = append(records, manifest.Record{Rule: caveatRule, Severity: manifest.Warning, Message: caveat})
	}
	return records
}
