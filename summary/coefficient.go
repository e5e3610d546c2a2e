package summary

// A Coefficient is one row of a coefficient table. All but the estimate are NaN with a penalty, after selection,
// and for a redundant term.
type Coefficient struct {
	Name     string `json:"name"`
	Class    string `json:"class,omitempty"`
	Estimate Number `json:"estimate"`
	StdError Number `json:"std_error"`
	Lower    Number `json:"lower"`
	Upper    Number `json:"upper"`
	PValue   Number `json:"p_value"`
}
