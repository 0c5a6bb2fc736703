package render

import "sync/atomic"

// canGuard is set once the program has shown that it would act as a guard.
var canGuard atomic.Bool

// RunGuard must be called first in main. To keep Jsonnet and kustomize's Helm within the limits,
// Render starts the program again as their guard. RunGuard then does that work, and the caller
// exits with the code.
//
// A program that does not call it is never started again. Jsonnet's time and memory and the
// output of kustomize's Helm are then not bounded, and under a Root kustomize pulls no chart.
func RunGuard(args []string) (exitCode int, ran bool) {
	if args[0] == jsonnetGuardName {
		return guardJsonnet(), true
	}
	if guard, ok := helmGuardNamed(args[0]); ok {
		return guard.main(args[1:]), true
	}
	canGuard.Store(true)
	return 0, false
}
