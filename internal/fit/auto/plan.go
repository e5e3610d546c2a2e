package auto

import (
	"math"
	"sort"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// A plan sizes the work of an ensemble from the table and the budget, and never from the clock or the threads.
type plan struct {
	features       int     // without their ranks
	width, targets int     // the features with their ranks, and the columns of y
	memberBytes    float64 // what the members of one ensemble may take
}

// modelShare is the part of the budget that the finished model may take.
const modelShare = 1.0 / 3

// A searchSize is the rows that a search fits and validates on, and how many trials it keeps the predictions of.
type searchSize struct{ fitted, checked, kept int }

// mostTrials is more than any search makes.
const mostTrials = 64

// search returns the size of a search among so many rows, or refuses if even a small one does not fit in the budget.
func (p plan) search(team parallel.Team, rows int) (searchSize, error) {
	const (
		// A search fits a quarter of the rows within these limits, and validates on up to twice as many.
		fewestFitted, mostFitted, fewestChecked = 2200, 5000, 4000
		// Past this width every trial is dearer, so it takes fewer rows, down to these.
		usualWidth, fewestWide = 200, 1000
		// Under a tight budget it does with as few rows as this.
		smallest = 50
	)
	wide := max(fewestWide, int(mostFitted*math.Sqrt(usualWidth/float64(p.width))))
	wanted := min(rows-max(1, rows/4), max(rows/4, fewestFitted), mostFitted, wide)
	sizeAt := func(fitted int) searchSize {
		s := searchSize{fitted: fitted, checked: min(rows-wanted, max(2*wanted, fewestChecked))}
		s.checked = max(1, s.checked*fitted/wanted)
		s.kept = p.keptTrials(team, s.checked)
		return s
	}
	fitted := sort.Search(wanted, func(fewer int) bool { return !team.Fits(p.searchBytes(sizeAt(fewer + 1))) })
	size := sizeAt(max(fitted, min(wanted, smallest)))
	return size, team.Reserve(p.searchBytes(size), "the automatic fit", "use fewer columns, or name a method")
}

func (p plan) keptTrials(team parallel.Team, checked int) int {
	const share, fewest = 1.0 / 8, 4 // of the budget; and trials to choose an average among
	return int(min(max(share*float64(team.Bytes())/(8*float64(checked*p.targets)), fewest), mostTrials))
}

// searchBytes returns the memory of a search.
func (p plan) searchBytes(s searchSize) float64 {
	const (
		// The copies of the fitted rows: scaled, mapped, packed by the solver, in the models that are learned from, and
		// those of the last trial, which wait for the collector.
		fittedCopies = 13
		// The solver's vectors for each target, with those models' coefficients.
		fittedVectors = 20
		// Those of the validation rows: scaled and mapped; and their targets, and the sums of an average.
		checkedCopies, checkedVectors = 2, 4
		// Each feature has the knots of its ranks, a few usual rows, and its description.
		featureNumbers = 400
	)
	fitted, checked := float64(s.fitted), float64(s.checked)
	width, targets := float64(p.width), float64(p.targets)
	rows := fitted*(fittedCopies*width+fittedVectors*targets) + checked*checkedCopies*width
	predictions := checked * targets * float64(checkedVectors+s.kept)
	factor := fitted * fitted // in float64, which a small penalty needs
	return 8 * (featureNumbers*float64(p.features) + rows + predictions + factor + 3*p.mixedWidth()*p.mixedWidth())
}

// mixedWidth returns the most columns that a search takes the eigenvectors of.
func (p plan) mixedWidth() float64 {
	if p.features > mostMixed {
		return 0
	}
	return float64(min(p.width, mostMixed))
}

// scalerRows returns how many rows the ranks come from.
func (p plan) scalerRows(team parallel.Team) int {
	const enough = 20_000 // for a hundred quantiles
	return min(enough, int(float64(team.Bytes())/(4*pass.GatherCopies*8*float64(p.width+2))))
}

// A memberSize is how the members of an average are fitted to all the rows.
type memberSize struct {
	most    int
	centers int     // zero for exact fits
	bytes   float64 // of each
}

const (
	// finalWork bounds the floating-point operations of an ensemble's last fits.
	finalWork = 2.2e12
	// A Nyström fit has this many centres if the work allows, and otherwise no fewer than these.
	mostCenters, fewestCenters = 5000, 1000
)

// members returns the size of the last fits to so many rows.
func (p plan) members(team parallel.Team, rows int) memberSize {
	const (
		mostMembers = 4
		// Where a member costs this much, the last fits are most of the wait, and there are only two.
		dearMember = 5e10
		// An entry of K costs this much over the whole of a solve, beside its distance.
		exactEntry, nystromEntry = 2000, 1500
		// A centre is held twice, as it is and packed, with its coefficients.
		centerCopies = 2
	)
	n, width := float64(rows), float64(p.width)
	centerBytes := centerCopies * 8 * float64(p.width+p.targets)
	cost := n * n * (n/6 + exactEntry + width) // the factor takes n³/6 in float32
	size := memberSize{bytes: n * centerBytes}
	if cost > finalWork/2 || size.bytes > p.memberBytes || !team.Fits(p.exactBytes(n)) {
		perCenter := (nystromEntry + 3*width) * n
		size.centers = min(mostCenters, rows/2, max(fewestCenters, int(finalWork/perCenter)))
		size.centers = max(1, min(size.centers, int(p.memberBytes/centerBytes)))
		m := float64(size.centers)
		cost = m * (perCenter + 5*m*m)
		size.bytes = m * centerBytes
	}
	size.most = int(max(1, min(finalWork/cost, mostMembers, p.memberBytes/size.bytes)))
	if cost > dearMember {
		size.most = min(size.most, 2)
	}
	return size
}

// exactBytes returns the memory of an exact fit to n rows, with its factor in float64 and the other members.
func (p plan) exactBytes(n float64) float64 {
	const copies, vectors = 12, 20
	return 8 * n * (n + copies*float64(p.width) + vectors*float64(p.targets))
}
