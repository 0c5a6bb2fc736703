package baseline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/finding"
)

// account counts what one entry has accepted in a run.
type account struct {
	entry
	used int
	// isInBase says that it accepted a finding of the base revision.
	isInBase bool
}

// hasRoom takes a broad entry, which has no count, to be written for what the base has, if the base has any of it.
func (a *account) hasRoom() bool {
	if a.isBroad() {
		return !a.isInBase
	}
	return a.used < a.count
}

func (a *account) describeUnused() string {
	return fmt.Sprintf("%d of the %d times of %s", a.count-a.used, a.count, a.entry)
}

type accounts struct {
	all    []*account
	bySpot map[spot][]*account
}

func openAccounts(entries []entry) accounts {
	opened := accounts{bySpot: map[spot][]*account{}}
	for _, e := range entries {
		a := &account{entry: e}
		opened.all = append(opened.all, a)
		opened.bySpot[e.spot] = append(opened.bySpot[e.spot], a)
	}
	// The entries that accept least go first, which leaves the others for findings that need them.
	for _, candidates := range opened.bySpot {
		slices.SortStableFunc(candidates, func(a, b *account) int {
			return cmp.Or(cmp.Compare(b.fault, a.fault), cmp.Compare(b.wording, a.wording), weight(a.severity)-weight(b.severity))
		})
	}
	return opened
}

// charge returns the account that accepts a record, or nil.
func (s accounts) charge(where place, record finding.Record) *account {
	for _, a := range s.bySpot[spotOf(record)] {
		if a.hasRoom() && a.accepts(where, record) {
			a.used++
			return a
		}
	}
	return nil
}
