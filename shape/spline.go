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
	knotList
	limit     float64
	residuals []float64 // by point

	// The normal equations of the knots' hat functions, with their products with the residuals on the right.
	diagonal, upper, rightSide []float64
}

// A knotList is the points that may bend, with the first and the last.
type knotList struct {
	knots  []int
	active []bool
	values []float64
}

func (l *knotList) add(point int, active bool, value float64) {
	l.knots = append(l.knots, point)
	l.active = append(l.active, active)
	l.values = append(l.values, value)
}

// splineBytes returns the memory of a spline with that many points and knots.
func splineBytes(points, knots int) float64 {
	const (
		pointVectors = 2  // the residuals, and a concave fit's negated targets
		knotVectors  = 16 // the list, the normal equations, and those of a trial fit
	)
	return 8 * (pointVectors*float64(points) + knotVectors*float64(knots))
}

func (p points) spline(limit float64) (*Model, error) {
	const rounding = 1e-26 // of the sum of squares: residuals of a few hundred units in the last place
	s := &spline{points: p, limit: limit, residuals: make([]float64, len(p.y))}
	s.add(0, true, 0)
	s.add(len(p.y)-1, true, 0)
	leastGain := 0.0
	for i, v := range p.y {
		leastGain += rounding * p.weights[i] * v * v
	}
	rounds := 0
	for p.team.Err() == nil {
		rounds++
		// Without noise nearly every point becomes a knot, which cannot be known at the start.
		if err := p.reserve(splineBytes(len(p.y), len(s.knots))); err != nil {
			return nil, err
		}
		s.setResiduals()
		s.setNormalEquations()
		gain := s.refit()
		s.setResiduals()
		if gain <= leastGain && rounds > 1 {
			break
		}
		if added := s.addKnots(leastGain); !added {
			break
		}
	}
	return s.finish(rounds), nil
}

func (s *spline) finish(rounds int) *Model {
	count := len(s.knots)
	knots := dense.New[float64](count, 1)
	for k := range count {
		knots.Set(k, 0, s.at(k))
	}
	bounded := func(k int) float64 { return min(max(s.slope(k), -s.limit), s.limit) }
	endSlopes := dense.Shape([]float64{bounded(0), bounded(count - 2)}, 2, 1)
	fitted := floats.SubTo(s.residuals, s.y, s.residuals)
	m := s.model(polyline, fitted, "active set")
	m.saved.Solver.Iterations = rounds
	for _, active := range s.active {
		if active {
			m.saved.Freedom++
		}
	}
	return m.with(knots, s.values, endSlopes)
}

func (s *spline) at(k int) float64    { return s.x.Data[s.knots[k]] }
func (s *spline) width(k int) float64 { return s.at(k+1) - s.at(k) }
func (s *spline) slope(k int) float64 { return (s.values[k+1] - s.values[k]) / s.width(k) }

func (s *spline) setResiduals() {
	residuals := s.residuals
	for k := range len(s.knots) - 1 {
		start := s.at(k)
		slope := s.slope(k)
		for i := s.knots[k]; i <= s.knots[k+1]; i++ {
			residuals[i] = s.y[i] - s.values[k] - slope*(s.x.Data[i]-start)
		}
	}
}

// bends returns those of the active knots, and zero for the others.
func (s *spline) bends(values []float64, active []bool) []float64 {
	bends := make([]float64, len(values))
	before := -s.limit // the slope that leads to the last active knot
	last := -1
	for k, on := range active {
		if !on {
			continue
		}
		if last >= 0 {
			slope := (values[k] - values[last]) / (s.at(k) - s.at(last))
			bends[last] = slope - before
			before = slope
		}
		last = k
	}
	bends[last] = s.limit - before
	return bends
}

// refit moves to a convex fit that is the best on its own knots, drops the others, and returns the gain.
func (s *spline) refit() (gain float64) {
	active, values := s.dropAtOnce()
	gain = s.gain(values)
	if !(gain > 0) {
		active, values = s.dropInTurn()
		gain = s.gain(values)
	}
	var kept knotList
	for k, on := range active {
		if on || k == 0 || k == len(active)-1 {
			kept.add(s.knots[k], on, values[k])
		}
	}
	s.knotList = kept
	return gain
}

// dropAtOnce drops every knot that bends the wrong way, until none does. That is quick, and nearly always helps.
func (s *spline) dropAtOnce() (active []bool, values []float64) {
	active = slices.Clone(s.active)
	for {
		values = s.leastSquares(active)
		bends := s.bends(values, active)
		if !(floats.Min(bends) < 0) {
			return active, values
		}
		for k, bend := range bends {
			active[k] = active[k] && bend >= 0
		}
	}
}

// dropInTurn steps towards the least squares fit only as far as the first knot that straightens, and drops that, as
// Lawson and Hanson do. It always helps.
func (s *spline) dropInTurn() (active []bool, values []float64) {
	active = slices.Clone(s.active)
	present := s.bends(s.values, active)
	for {
		values = s.leastSquares(active)
		bends := s.bends(values, active)
		if !(floats.Min(bends) < 0) || s.team.Err() != nil {
			return active, values
		}
		length, blocking := math.Inf(1), 0
		for k, bend := range bends {
			room := max(present[k], 0)
			if share := room / (room - bend); bend < 0 && share < length {
				length, blocking = share, k
			}
		}
		for k, bend := range bends {
			if !math.IsInf(bend, 1) {
				present[k] += length * (bend - present[k])
			}
		}
		active[blocking] = false
	}
}

// addKnots makes active, in each piece, the point where a bend would help most. It reports whether there was any.
func (s *spline) addKnots(leastGain float64) (added bool) {
	var next knotList
	next.add(s.knots[0], s.active[0], s.values[0])
	for k := range len(s.knots) - 1 {
		from, to := s.knots[k], s.knots[k+1]
		endActive := s.active[k+1]
		best, helps := s.bestBend(k, leastGain)
		added = added || helps
		switch {
		case !helps:
		case best == from: // only the first point can be an inactive start
			next.active[0] = true
		case best == to:
			endActive = true
		default:
			rise := (s.values[k+1] - s.values[k]) * (s.x.Data[best] - s.at(k)) / s.width(k)
			next.add(best, true, s.values[k]+rise)
		}
		next.add(to, endActive, s.values[k+1])
	}
	s.knotList = next
	s.setResiduals()
	return added
}

// bestBend returns the point of piece k at which a bend has the largest gradient, and whether that is more than
// rounding. It overwrites the piece's residuals with their double sum, whose excess over its value at the active
// knots is that gradient.
func (s *spline) bestBend(k int, leastGain float64) (best int, helps bool) {
	x, residuals := s.x.Data, s.residuals
	from, to := s.knots[k], s.knots[k+1]
	var sum, doubleSum, weight float64
	for i := from; i < to; i++ {
		sum += s.weights[i] * residuals[i]
		weight += s.weights[i]
		residuals[i] = doubleSum
		doubleSum += sum * (x[i+1] - x[i])
	}
	var offset, slope float64
	first, last := from+1, to-1
	switch {
	case !s.active[k]:
		offset = doubleSum
		first = from
	case !s.active[k+1]:
		slope = sum + s.weights[to]*residuals[to]
		last = to
	default:
		slope = doubleSum / s.width(k)
	}
	largest := 0.0
	for i := first; i <= last; i++ {
		own := doubleSum
		if i < to {
			own = residuals[i]
		}
		if excess := own - offset - slope*(x[i]-x[from]); excess > largest {
			best, largest = i, excess
		}
	}
	return best, largest/s.width(k) > math.Sqrt(leastGain*weight)
}
