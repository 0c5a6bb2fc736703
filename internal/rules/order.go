package rules

import "slices"

// All lists the rules in the order in which they run.
var All = slices.Concat(repairs, operatorFixes, storedForm, verdicts, operatorChecks)

var repairs = []*Rule{
	disableAnnotation,
}

var storedForm = []*Rule{}

var verdicts = []*Rule{}
