package deploy

// Mark is a label or annotation that a deployer adds to an object after it is rendered. Admission policies see it.
type Mark struct {
	Key, Value string
	// IsLabel is false for an annotation.
	IsLabel bool

	// Doubt is "" for a mark that the deployer is expected to add.
	// For one that it only may add, Doubt says when, as a clause that can follow "not certain, since".
	Doubt string
	// Replaces is the key of an expected mark that the deployer may leave out when it adds this one.
	Replaces string

	// ValueDoubt, if set, says why Value may be wrong, as a clause. A policy that mentions Key then cannot refuse for certain.
	ValueDoubt string
	// KeepsLiveValue says that Value is a placeholder, and that an update should use the live object's value if it has one.
	KeepsLiveValue bool
}
