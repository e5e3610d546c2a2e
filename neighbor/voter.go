package neighbor

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// A voter turns neighbours into a prediction. It is for one goroutine.
type voter struct {
	model   *Model
	outputs []float64 // the targets' sums, or the label and then each class's count
	firsts  []int     // the place of each class's nearest row
	leader  int32
}

func (m *Model) voter() *voter {
	return &voter{
		model:   m,
		outputs: make([]float64, m.targets.Cols+len(m.labels)),
		firsts:  make([]int, len(m.labels)),
	}
}

// vote calls visit with the neighbours of each query, and a voter of the calling thread's own.
func (m *Model) vote(team parallel.Team, r request, visit func(*voter, int, []Neighbor)) error {
	voters := make([]*voter, team.Threads)
	return m.index.each(team, r, func(worker, query int, found []Neighbor) {
		if voters[worker] == nil {
			voters[worker] = m.voter()
		}
		visit(voters[worker], query, found)
	})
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
	counts[class]++
	if counts[class] == 1 {
		v.firsts[class] = place
	}
	if counts[class] > counts[v.leader] || counts[class] == counts[v.leader] && v.firsts[class] < v.firsts[v.leader] {
		v.leader = class
	}
}

// decide returns the outputs for those neighbours, until the next call.
func (v *voter) decide(found []Neighbor) []float64 {
	const scale = 0x1p-32 // exact, and small enough that no sum overflows
	for place, n := range found {
		v.add(place, n, scale)
	}
	if v.model.classes != nil {
		dense.Scale(v.outputs, 1/float64(len(found)))
		v.outputs[0] = v.model.labels[v.leader]
		return v.outputs
	}
	for j, sum := range v.outputs {
		v.outputs[j] = sum / float64(len(found)) * (1 / scale)
	}
	return v.outputs
}

// losses writes the loss at a row of predicting it from the first 1, 2, ... of its neighbours.
func (v *voter) losses(dst []float64, found []Neighbor, row int) {
	for place, n := range found {
		v.add(place, n, 1)
		if v.model.classes != nil {
			if v.leader != v.model.classes[row] {
				dst[place] = 1
			}
			continue
		}
		for j, target := range v.model.targets.Row(row) {
			residual := v.outputs[j]/float64(place+1) - target
			dst[place] += residual * residual / float64(len(v.outputs))
		}
	}
}

// brierScores writes the squared error of the shares of the first 1, 2, ... neighbours, as probabilities of a row's
// class.
func (v *voter) brierScores(dst []float64, found []Neighbor, row int) {
	counts := v.outputs[1:]
	squares := 0.0 // the sum of those of the counts
	for place, n := range found {
		v.add(place, n, 1)
		squares += 2*counts[v.model.classes[n.Row]] - 1
		k := float64(place + 1)
		dst[place] = 1 - 2*counts[v.model.classes[row]]/k + squares/(k*k)
	}
}
