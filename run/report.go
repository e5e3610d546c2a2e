package run

// Report says which solver produced a result, and how close to exact it came.
type Report struct {
	Solver     string  `json:"name"`
	Stop       Stop    `json:"stop"`
	Iterations int     `json:"iterations"`
	Residual   float64 `json:"residual"` // a relative residual or duality gap; each learner says which
}

// Stop is why a solver stopped.
type Stop string

// The reasons to stop. The last two come only inside a [ConvergenceError].
const (
	Converged      Stop = "converged"
	TimeLimit      Stop = "time limit"
	IterationLimit Stop = "iteration limit"
	Stalled        Stop = "stalled"
)
