package rules

// operatorFixes run after the repairs, so that what they write is then put into the stored form and checked.
var operatorFixes = []*Rule{
	monitorNamespace,
	// This follows the moves, which decide whether a monitor refers to a Service.
	sidecarServices,
}

// operatorChecks run last, on the objects as they will be applied.
var operatorChecks = []*Rule{}
