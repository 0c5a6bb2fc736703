package checks

// Held is to be replaced with Live.
var Held = Live
