package shape

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A spline is a convex fit on a line in progress: straight between its knots, of which there are few.
//
// It is an active-set method. A knot's bend is its rise in slope, and must not be negative. With a limit L, the first
// and last points count as bending from −L and to L, and while one of them is not active its piece has that slope.
type spline struct {
	points
	limit  float64
	knots  []int // the points that may bend, with the first and the last
	active []bool
	values []float64

	// The normal equations of the knots' hat functions, and their products with the residual at values.
	diagonal, upper, pull []float64
}

func (p points) spline(limit float64) *Model {
	s := &spline{points: p, limit: limit, knots: []int{0, len(p.y) - 1}, active: []bool{true, true}, values: make([]float64, 2)}
	residuals, floor := make([]float64, len(p.y)), 0.0
	for i, v := range p.y {
		floor += 1e-26 * p.weights[i] * v * v
	}
	rounds := 0
	for ; p.team.Err() == nil; rounds++ {
		s.measure(residuals)
		gain := s.settle()
		if s.evaluate(residuals); gain <= floor && rounds > 0 || !s.addKnots(residuals, floor) {
			break
		}
	}
	var knots []float64
	for _, i := range s.knots {
		knots = append(knots, p.x.Data[i])
	}
	slope := func(k int) float64 { return min(max((s.values[k+1]-s.values[k])/s.width(k), -limit), limit) }
	m := p.model(polyline, floats.SubTo(residuals, p.y, residuals), "active set")
	m.saved.Solver.Iterations = rounds + 1
	return m.with(dense.Shape(knots, len(knots), 1), s.values, dense.Shape([]float64{slope(0), slope(len(knots) - 2)}, 2, 1))
}

func (s *spline) at(k int) float64    { return s.x.Data[s.knots[k]] }
func (s *spline) width(k int) float64 { return s.at(k+1) - s.at(k) }

func (s *spline) evaluate(residuals []float64) {
	for k := range len(s.knots) - 1 {
		start, slope := s.at(k), (s.values[k+1]-s.values[k])/s.width(k)
		for i := s.knots[k]; i <= s.knots[k+1]; i++ {
			residuals[i] = s.y[i] - s.values[k] - slope*(s.x.Data[i]-start)
		}
	}
}

func (s *spline) measure(residuals []float64) {
	s.evaluate(residuals)
	count := len(s.knots)
	s.diagonal, s.upper, s.pull = make([]float64, count), make([]float64, count), make([]float64, count)
	for k, i := range s.knots {
		s.diagonal[k] += s.weights[i]
		if s.pull[k] += s.weights[i] * residuals[i]; k == count-1 {
			break
		}
		var aa, ab, bb, ar, br float64
		for i, start, scale := i+1, s.at(k), 1/s.width(k); i < s.knots[k+1]; i++ {
			t := (s.x.Data[i] - start) * scale
			a, b := s.weights[i]*(1-t), s.weights[i]*t
			aa, ab, bb, ar, br = aa+a*(1-t), ab+a*t, bb+b*t, ar+a*residuals[i], br+b*residuals[i]
		}
		s.diagonal[k], s.upper[k], s.diagonal[k+1], s.pull[k], s.pull[k+1] = s.diagonal[k]+aa, ab, bb, s.pull[k]+ar, br
	}
}

// times returns the normal equations' matrix times v.
func (s *spline) times(v []float64) []float64 {
	out := floats.MulTo(make([]float64, len(v)), s.diagonal, v)
	for k, u := range s.upper[:len(v)-1] {
		out[k], out[k+1] = out[k]+u*v[k+1], out[k+1]+u*v[k]
	}
	return out
}

// gain returns by how much other values lower the RSS.
func (s *spline) gain(values []float64) float64 {
	step := floats.SubTo(make([]float64, len(values)), values, s.values)
	return 2*dense.Dot(step, s.pull) - dense.Dot(step, s.times(step))
}

// best returns the values of the least squares fit that bends only at the active knots.
func (s *spline) best(active []bool) []float64 {
	var kept []int
	for k, on := range active {
		if on {
			kept = append(kept, k)
		}
	}
	// Knot k lies a share of the way from one kept knot to the next. The start has the kept knots' present values.
	count := len(s.knots)
	owners, shares, values := make([]int, count), make([]float64, count), make([]float64, count)
	for k, j := 0, 0; k < count; k++ {
		if j+1 < len(kept) && kept[j+1] == k {
			j++
		}
		switch owners[k], values[k] = j, s.values[kept[j]]; {
		case k == kept[j]:
		case k < kept[j] || j+1 == len(kept):
			values[k] += s.limit * math.Abs(s.at(k)-s.at(kept[j]))
		default:
			shares[k] = (s.at(k) - s.at(kept[j])) / (s.at(kept[j+1]) - s.at(kept[j]))
			values[k] += shares[k] * (s.values[kept[j+1]] - values[k])
		}
	}
	pull := s.times(floats.SubTo(make([]float64, count), s.values, values))
	dense.Axpy(pull, 1, s.pull)
	diagonal, upper, step := make([]float64, len(kept)+1), make([]float64, len(kept)+1), make([]float64, len(kept)+1)
	for k, j := range owners {
		t, u, next := shares[k], s.upper[k], 1.0
		if k+1 < count && owners[k+1] == j {
			next = shares[k+1]
		}
		diagonal[j] += s.diagonal[k]*(1-t)*(1-t) + 2*u*(1-t)*(1-next)
		upper[j] += s.diagonal[k]*t*(1-t) + u*(t*(1-next)+next*(1-t))
		diagonal[j+1] += s.diagonal[k]*t*t + 2*u*t*next
		step[j], step[j+1] = step[j]+(1-t)*pull[k], step[j+1]+t*pull[k]
	}
	for j := 1; j < len(kept); j++ {
		ratio := upper[j-1] / diagonal[j-1]
		diagonal[j], step[j] = diagonal[j]-ratio*upper[j-1], step[j]-ratio*step[j-1]
	}
	for j := len(kept) - 1; j >= 0; j-- {
		step[j] = (step[j] - upper[j]*step[j+1]) / diagonal[j]
	}
	for k, j := range owners {
		values[k] += (1-shares[k])*step[j] + shares[k]*step[j+1]
	}
	return values
}

// bends returns those of the active knots, and zero for the others.
func (s *spline) bends(values []float64, active []bool) []float64 {
	bends, before, last := make([]float64, len(values)), -s.limit, -1
	for k, on := range active {
		if on && last >= 0 {
			slope := (values[k] - values[last]) / (s.at(k) - s.at(last))
			bends[last], before = slope-before, slope
		}
		if on {
			last = k
		}
	}
	bends[last] = s.limit - before
	return bends
}

// settle moves to a convex fit that is the best on its own knots, drops the others, and returns the gain.
func (s *spline) settle() (gain float64) {
	// Dropping every knot that bends the wrong way is quick, and nearly always helps.
	active := slices.Clone(s.active)
	values := s.best(active)
	for bends := s.bends(values, active); floats.Min(bends) < 0; bends = s.bends(values, active) {
		for k, bend := range bends {
			active[k] = active[k] && bend >= 0
		}
		values = s.best(active)
	}
	// Stepping only as far as the first that straightens always does.
	if gain = s.gain(values); !(gain > 0) {
		active, values = s.active, s.best(s.active)
		now := s.bends(s.values, active)
		for bends := s.bends(values, active); floats.Min(bends) < 0 && s.team.Err() == nil; bends = s.bends(values, active) {
			length, first := math.Inf(1), 0
			for k, bend := range bends {
				if reach := max(now[k], 0) / (max(now[k], 0) - bend); bend < 0 && reach < length {
					length, first = reach, k
				}
			}
			for k, bend := range bends {
				if !math.IsInf(bend, 1) {
					now[k] += length * (bend - now[k])
				}
			}
			active[first] = false
			values = s.best(active)
		}
		gain = s.gain(values)
	}
	knots := s.knots
	s.knots, s.active, s.values = nil, nil, nil
	for k, on := range active {
		if on || k == 0 || k == len(active)-1 {
			s.knots, s.active, s.values = append(s.knots, knots[k]), append(s.active, on), append(s.values, values[k])
		}
	}
	return gain
}

// addKnots makes active, in each piece, the point where a bend would help most. It reports whether there was any.
func (s *spline) addKnots(residuals []float64, floor float64) (added bool) {
	x, last := s.x.Data, len(s.knots)-1
	knots, active, values := s.knots[:1:1], s.active[:1:1], s.values[:1:1]
	for k := range last {
		from, to := s.knots[k], s.knots[k+1]
		// The residuals become their double sum, whose excess over its value at the active knots is a bend's gradient.
		var sum, double, weight float64
		for i := from; i < to; i++ {
			sum, weight = sum+s.weights[i]*residuals[i], weight+s.weights[i]
			residuals[i], double = double, double+sum*(x[i+1]-x[i])
		}
		offset, slope := 0.0, double/s.width(k)
		if !s.active[k] {
			offset, slope = double, 0
		} else if !s.active[k+1] {
			slope = sum + s.weights[to]*residuals[to]
		}
		best, most := -1, 0.0
		for i := from; i <= to; i++ {
			own := double
			if i < to {
				own = residuals[i]
			}
			if excess := own - offset - slope*(x[i]-x[from]); excess > most && (i > from || !s.active[k]) && (i < to || !s.active[k+1]) {
				best, most = i, excess
			}
		}
		next := s.active[k+1]
		switch helps := most/s.width(k) > math.Sqrt(floor*weight); {
		case !helps:
		case best == from:
			active[0], added = true, true
		case best == to:
			next, added = true, true
		default:
			value := s.values[k] + (s.values[k+1]-s.values[k])*(x[best]-x[from])/s.width(k)
			knots, active, values, added = append(knots, best), append(active, true), append(values, value), true
		}
		knots, active, values = append(knots, to), append(active, next), append(values, s.values[k+1])
	}
	s.knots, s.active, s.values = knots, active, values
	s.evaluate(residuals)
	return added
}
