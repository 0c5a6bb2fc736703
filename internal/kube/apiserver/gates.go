package apiserver

import (
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
)

// gates is the lock on the libraries' process-wide feature gates. Any number of goroutines may work under
// one emulated version together; one that wants another version waits until they have left.
var gates struct {
	// entrance stays locked while waiting, so that a waiter is not overtaken forever.
	entrance sync.Mutex
	inside   sync.WaitGroup
	minor    uint
}

// Emulate runs work under the default feature gates of the release nearest to Kubernetes 1.minor.
// It may deadlock if work calls it again, so work must not ask for a kind or a verdict.
func Emulate(minor uint, work func()) {
	enterVersion(nearestEmulated(minor))
	defer gates.inside.Done()
	work()
}

func enterVersion(minor uint) {
	gates.entrance.Lock()
	defer gates.entrance.Unlock()
	if gates.minor != minor {
		gates.inside.Wait()
		gate := utilfeature.DefaultMutableFeatureGate.(featuregate.MutableVersionedFeatureGateWithLogger)
		if err := gate.SetEmulationVersionWithLogger(logr.Discard(), version.MajorMinor(1, minor)); err != nil {
			panic(err) // Only gates that were set by hand can make it fail.
		}
		setCELVersion(minor)
		gates.minor = minor
	}
	gates.inside.Add(1)
}

// emulatedMinor may be called only inside [Emulate], where the version cannot change.
func emulatedMinor() uint { return gates.minor }
