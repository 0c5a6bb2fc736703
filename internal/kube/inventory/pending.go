package inventory

import "github.com/preadmit/preadmit/internal/manifest"

// Replace with DependentKinds and DependencyKinds.
var SuppliedKinds, SupplierKinds = DependentKinds, DependencyKinds

// SuppliersOf is to be replaced with DependenciesOf.
func SuppliersOf(o *manifest.Object) []Reference { return DependenciesOf(o) }

// IsNear is to be replaced with IsTypo.
func IsNear(a, b string) bool { return IsTypo(a, b) }

// MayHold is to be replaced with MayHave.
func (x Inventory) MayHold(t Target) bool { return x.MayHave(t) }
