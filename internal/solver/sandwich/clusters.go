package sandwich

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

const clusteredJob, fewerColumns = "clustered standard errors", "use fewer columns"

const (
	// roomShare is that of the memory which one pass's clusters may take. Merging shards holds two such, and their text.
	roomShare = 0.25
	// mostParts is how many passes over a stream are worth making to keep every group apart. Rows in memory are cheap to
	// read again.
	mostParts, mostHeldParts = 4, 64
	// Merged groups make at least so many clusters, which widens an interval by 2%, and at most so many, from which a
	// standard error is known to 1%.
	leastBuckets, mostBuckets = 64, 4096
)

// overClusters tallies groups, or stretches of time. Their rows may come in any order, so they are gathered first: all
// in one pass if they fit, or else a part of them in each of a few passes. If there are too many for that, groups are
// merged at random. Unions of independent groups are independent too, so that costs only degrees of freedom.
func (q question) overClusters(team parallel.Team, source batch.Source, by clustering) (*tally, error) {
	largest := clusterBytes(q.width(), math.MaxInt)
	if err := team.Reserve(largest/roomShare+q.blockBytes(), clusteredJob, fewerColumns); err != nil {
		return nil, err
	}
	p := gatherPass{Fit: q.Fit, Clustering: by, Room: roomShare * float64(team.Bytes())}
	fitting := int(p.Room / largest)
	if !by.ByGroup {
		return q.inParts(team, source, p, parallel.Pieces(eras, fitting))
	}
	most := mostParts
	if _, held := pass.Held(source); held {
		most = mostHeldParts
	}
	for parts := 1; parts <= most; parts *= mostParts {
		if t, err := q.inParts(team, source, p, parts); t != nil || err != nil {
			return t, err
		}
	}
	buckets := min(max(mostParts*fitting, leastBuckets), mostBuckets)
	p.Clustering.Buckets = uint64(buckets)
	return q.inParts(team, source, p, parallel.Pieces(buckets, fitting))
}

// inParts tallies the clusters in so many passes. It returns nil if those of one do not fit.
func (q question) inParts(team parallel.Team, source batch.Source, p gatherPass, parts int) (*tally, error) {
	total := q.newTally()
	var exact *overlaps
	p.Parts = uint64(parts)
	for part := range p.Parts {
		p.Part = part
		g, err := pass.Run(team, source, new(p))
		if err != nil || g.full() {
			return nil, err
		}
		if part == 0 && !p.Clustering.byBoth() {
			exact = newOverlaps(q.Root.Rows, g.Clusters, parts, p.Room)
		}
		floats.Add(total.Noise, g.Noise)
		q.countClusters(team, total, g.Clusters, exact)
	}
	if exact != nil {
		exact.write(total.Sums.Row(overlap))
	}
	return total, nil
}

func (q question) countClusters(team parallel.Team, total *tally, clusters []cluster, exact *overlaps) {
	width := q.width()
	height := max(dense.Depth, width)
	starts := []int{0} // of each block, among the clusters
	rows := 0
	for i, c := range clusters {
		size := min(c.Seen, width)
		if rows+size > height {
			starts = append(starts, i)
			rows = 0
		}
		rows += size
	}
	height = min(height, width*len(clusters))
	starts = append(starts, len(clusters))
	workers, _ := team.Sharing(2 * q.blockBytes() * float64(parallel.Pieces(width, dense.Depth)))
	if exact != nil { // its sums are too large to have one for each thread
		workers = team.Alone()
	}
	parallel.Fold(workers, len(starts)-1,
		func() *clusterCounter {
			c := &clusterCounter{counter: q.newCounter(team.Alone(), height, cr2), room: dense.New[float64](height, width)}
			c.exact, c.rotates = exact, exact != nil
			return c
		},
		func(_, i int, c *clusterCounter) { c.countClusters(clusters[starts[i]:starts[i+1]]) },
		func(_ int, c *clusterCounter) { total.add(c.tally) })
}

// A clusterCounter makes each cluster a unit.
type clusterCounter struct {
	*counter
	room dense.Mat
}

// countClusters makes the tally that of a block of clusters.
func (c *clusterCounter) countClusters(clusters []cluster) {
	c.clear()
	if len(clusters) == 0 {
		return
	}
	var b block
	end := 0
	for _, own := range clusters {
		own.compress(c.team, c.room.Cols)
		end += copy(c.room.Data[end*c.room.Cols:], own.Rows) / c.room.Cols
		b.ends = append(b.ends, end)
		b.weights = append(b.weights, own.Weights[0]/floats.Sum(own.Weights[1:]))
		for class := range c.Classes.Rows {
			c.addEvents(class, own.Weights[1+class])
		}
	}
	b.rows = c.room.RowRange(0, end)
	c.count(b)
	c.Units = len(clusters)
}
