package rules

import "slices"

// All lists the rules in the order in which they run.
var All = slices.Concat(repairs, operatorFixes, storedForm, verdicts, operatorChecks, []*Rule{annotateWarnings})

var repairs = []*Rule{
	disableAnnotation,
	duplicateKeys,
	quoteScalars,
	unquoteScalars,
	repairNulls,
	duplicateEnv,
}

// storedForm begins with the two rules that edit without a prediction, so that the rest can share one.
var storedForm = []*Rule{
	unknownFields,
	secretData,
	removeGatedFields,
	prunedFields,
	droppedValues,
	removeZeroValues,
	canonicalValues,
	serverDefaults,
	// This one measures the stored form.
	largeObjects,
}

var verdicts = []*Rule{
	apiVersions,
	serverValidation,
	duplicateObject,
}
