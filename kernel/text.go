package kernel

import (
	"fmt"
	"slices"
	"strings"
)

func (k Gaussian) String() string    { return call("gaussian", "gamma", k.Gamma) }
func (k Laplacian) String() string   { return call("laplacian", "gamma", k.Gamma) }
func (k LaplacianL1) String() string { return call("laplacian_l1", "gamma", k.Gamma) }
func (k Exponential) String() string { return call("exponential", "alpha", k.Alpha, "gamma", k.Gamma) }
func (k Matern) String() string      { return call("matern", "nu", k.Nu, "gamma", k.Gamma) }
func (Linear) String() string        { return "linear" }
func (k Polynomial) String() string {
	return call("polynomial", "degree", k.Degree, "offset", k.Offset)
}

func (k Sobolev) String() string       { return call("sobolev", "order", k.Order) }
func (k NeuralTangent) String() string { return call("ntk", "depth", k.Depth) }
func (k Sum) String() string           { return joined(k, " + ") }
func (k Product) String() string       { return joined(k, " * ") }
func (k Scaled) String() string        { return fmt.Sprint(k.Factor, " * ", bracketed(k.Kernel)) }
func (k LengthScales) String() string  { return bracketed(k.Kernel) + "/" + list(k.Scales, 0) }
func (k Columns) String() string       { return bracketed(k.Kernel) + list(k.Indexes, 1) }

// The kernels that hold Go functions or matrices have no text form, and Parse refuses these.

func (Mapped) String() string       { return "<feature map>" }
func (Modulated) String() string    { return "<modulated kernel>" }
func (Func) String() string         { return "<function>" }
func (*Precomputed) String() string { return "<precomputed>" }

func bracketed(k Kernel) string {
	switch k.(type) {
	case Sum, Product, Scaled:
		return fmt.Sprint("(", k, ")")
	}
	return fmt.Sprint(k)
}

func joined(parts []Kernel, operator string) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = bracketed(part)
	}
	return strings.Join(texts, operator)
}

// list writes the values in square brackets, each with plus added.
func list[N int | float64](values []N, plus N) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprint(v + plus)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// Text returns the text form of k, or an error if it has none, so that a model with it cannot be saved.
func Text(k Kernel) (string, error) {
	text := k.String()
	if _, err := Parse(text); err != nil {
		return "", invalid("%s has no text form, so the model cannot be saved", text)
	}
	return text, nil
}

// call writes a name and its parameters, given as key, value, key, value. A bandwidth that is not set is left out.
func call(name string, parameters ...any) string {
	var written []string
	for pair := range slices.Chunk(parameters, 2) {
		key, value := pair[0], pair[1]
		if key != "gamma" || value != 0.0 {
			written = append(written, fmt.Sprintf("%s=%v", key, value))
		}
	}
	if written == nil {
		return name
	}
	return name + "(" + strings.Join(written, ", ") + ")"
}
