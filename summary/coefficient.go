package summary

// A Coefficient is one row of a coefficient table. All but the estimate are NaN with a penalty, after selection,
// for a redundant term, and wherever the data cannot support them.
type Coefficient struct {
	Name     string `json:"name"`
	Class    string `json:"class,omitempty"`
	Estimate Number `json:"estimate"`
	StdError Number `json:"std_error"`
	Lower    Number `json:"lower"`
	Upper    Number `json:"upper"`
	PValue   Number `json:"p_value"`
	// Freedom is that of a robust error's t, and zero for any other.
	Freedom float64 `json:"degrees_of_freedom,omitempty"`
	// Raised, unless it is zero, takes the place of a robust error in the interval and the p-value, because so little
	// informs that one that it can be small by luck.
	Raised float64 `json:"raised_error,omitempty"`
}
