package krr

// What the solvers choose between is priced in floating-point operations.
const (
	// heldCost is the time to read an entry of K from memory.
	heldCost = 30
	// reductionCost is that to multiply an entry by one target's vector.
	reductionCost = 5
)

// singleRounding is the relative error of a float32.
const singleRounding = 0x1p-23

// worthHolding reports whether to keep that many bytes of K, and not recompute entries of that cost in float32. Holding
// only saves time, so it must save half of it, and may not take gigabytes to do so.
func worthHolding(entryCost, bytes float64) bool {
	const mostHeld = 512 << 20
	return entryCost/2 > 2*heldCost && bytes <= mostHeld
}
