package neighbor

import "github.com/mercer-go/mercer/internal/compute/dense"

// A voter turns neighbours into a prediction. It is for one goroutine.
type voter struct {
	model   *Model
	outputs []float64 // the targets' sums, or the label and then each class's count
	firsts  []int     // the place of each class's nearest row
	leader  int32
}

func (m *Model) voter() *voter {
	return &voter{model: m, outputs: make([]float64, m.targets.Cols+len(m.labels)), firsts: make([]int, len(m.labels))}
}

// add counts the neighbour at that place in the order.
func (v *voter) add(place int, n Neighbor, weight float64) {
	if place == 0 {
		clear(v.outputs)
	}
	if v.model.classes == nil {
		for j, target := range v.model.targets.Row(n.Row) {
			v.outputs[j] += weight * target
		}
		return
	}
	class, counts := v.model.classes[n.Row], v.outputs[1:]
	if counts[class]++; counts[class] == 1 {
		v.firsts[class] = place
	}
	if counts[class] > counts[v.leader] || counts[class] == counts[v.leader] && v.firsts[class] < v.firsts[v.leader] {
		v.leader = class
	}
}

// decide returns the outputs for those neighbours, until the next call.
func (v *voter) decide(found []Neighbor) []float64 {
	share := 1 / float64(len(found))
	for place, n := range found {
		v.add(place, n, 0x1p-32) // an exact scaling, under which no sum overflows
	}
	if v.model.classes != nil {
		dense.Scale(v.outputs, share)
		v.outputs[0] = v.model.labels[v.leader]
		return v.outputs
	}
	for j, sum := range v.outputs {
		v.outputs[j] = sum / float64(len(found)) * 0x1p32
	}
	return v.outputs
}

// losses writes the loss at a row of predicting it from the first 1, 2, ... of its neighbours.
func (v *voter) losses(dst []float64, found []Neighbor, row int) {
	for place, n := range found {
		if v.add(place, n, 1); v.model.classes != nil {
			if v.leader != v.model.classes[row] {
				dst[place] = 1
			}
			continue
		}
		for j, target := range v.model.targets.Row(row) {
			miss := v.outputs[j]/float64(place+1) - target
			dst[place] += miss * miss / float64(len(v.outputs))
		}
	}
}
