package sandwich

import (
	"context"
	"iter"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*gatherPass]() }

// A cluster holds the whitened rows of a unit, or fewer rows with the same cross products.
type cluster struct {
	Key     uint64
	Seen    int // whitened rows
	Rows    dense.Floats
	Weights dense.Floats // the sum of the rows' squared weights, and then that of their weights in each class
}

func (c *cluster) matrix(width int) dense.Mat { return dense.Shape(c.Rows, len(c.Rows)/width, width) }

// compress replaces more rows than columns by the triangle of their QR factorisation.
func (c *cluster) compress(team parallel.Team, width int) {
	rows := c.matrix(width)
	if rows.Rows <= width {
		return
	}
	triangle := dense.New[float64](width, width)
	dense.Absorb(team, triangle, rows.Transposed())
	c.Rows = c.Rows[:width*width]
	dense.Transpose(c.matrix(width), triangle)
}

// mostRows returns how many rows a cluster holds before it is compressed.
func mostRows(width int) int {
	const worthwhile = 48 // rows, of which a factorisation takes longer than its call
	return width + max(width, worthwhile)
}

// clusterBytes returns the memory of a cluster that has seen that many whitened rows.
func clusterBytes(width, seen int) float64 {
	const overhead, growth = 200, 1.5 // bytes of its record and its place in the index; the slack of a growing slice
	return overhead + growth*8*float64(width*min(seen, mostRows(width)))
}

// A gathering is clusters, in the order of their first rows. Whether it is full does not depend on how the rows were
// cut into shards, since Bytes depends only on how many each cluster has seen.
type gathering struct {
	Width       int
	Clusters    []cluster
	Noise       dense.Floats
	Bytes, Room float64

	places map[uint64]int
}

// full reports whether the clusters outgrew their room, and were given up.
func (g *gathering) full() bool { return g.Bytes > g.Room }

// add adds rows that stand for so many to a cluster, and returns the sums of its weights, of which there are count.
func (g *gathering) add(team parallel.Team, key uint64, rows dense.Mat, seen, count int) []float64 {
	place, known := g.places[key]
	if !known {
		place = len(g.Clusters)
		g.places[key] = place
		g.Clusters = append(g.Clusters, cluster{Key: key, Weights: make([]float64, count)})
		g.Bytes += clusterBytes(g.Width, 0)
	}
	c := &g.Clusters[place]
	g.Bytes += clusterBytes(g.Width, c.Seen+seen) - clusterBytes(g.Width, c.Seen)
	c.Seen += seen
	for k := range rows.Rows {
		if len(c.Rows) == g.Width*mostRows(g.Width) {
			c.compress(team, g.Width)
		}
		c.Rows = append(c.Rows, rows.Row(k)...)
	}
	return c.Weights
}

func (g *gathering) Merge(summary batch.Summary) error {
	next := summary.(*gathering)
	if err := pass.Alike(next.Width == g.Width && g.Width > 0 && len(next.Noise) == len(g.Noise)); err != nil {
		return err
	}
	if g.places == nil {
		g.places = map[uint64]int{}
		for place, c := range g.Clusters {
			g.places[c.Key] = place
		}
	}
	if next.full() {
		g.Bytes = next.Bytes
	}
	floats.Add(g.Noise, next.Noise)
	alone := parallel.New(context.Background(), run.Budget{Threads: 1})
	for _, c := range next.Clusters {
		if g.full() {
			break
		}
		weights := g.add(alone, c.Key, c.matrix(g.Width), c.Seen, len(c.Weights))
		if err := pass.Alike(len(weights) == len(c.Weights)); err != nil {
			return err
		}
		floats.Add(weights, c.Weights)
	}
	return nil
}

// A gatherPass gathers the clusters whose key leaves the remainder Part when divided by Parts.
type gatherPass struct {
	Fit         Fit
	Clustering  clustering
	Part, Parts uint64
	Room        float64
}

// A whitened is a block of the rows that a pass gathers.
type whitened struct {
	*whitener
	keys []uint64
}

func (p *gatherPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*gathering, error) {
	f := p.Fit
	g := &gathering{Width: f.width(), Noise: make([]float64, 2), Room: p.Room, places: map[uint64]int{}}
	for rows := range batches {
		// A stretch is long enough for the threads, and short enough that little is done after the room runs out.
		const stretchBlocks = 256
		stretch := stretchBlocks * f.height()
		for first := 0; first < rows.X.Rows && !g.full(); first += stretch {
			p.gather(team, g, rows.Range(first, min(rows.X.Rows, first+stretch)))
		}
		if g.full() { // the pass reads on, since a source checks that it has given all its rows
			g.Clusters = nil
		}
	}
	return g, nil
}

func (p *gatherPass) gather(team parallel.Team, g *gathering, rows pass.Rows) {
	f := p.Fit
	var own []int
	var keys []uint64
	for i := range rows.X.Rows {
		if key := p.Clustering.key(rows, i); rows.Weight(i) > 0 && key%p.Parts == p.Part {
			own = append(own, i)
			keys = append(keys, key)
		}
	}
	if own == nil {
		return
	}
	height, predictors := min(f.height(), len(own)), f.Coefficients.Rows
	workers, _ := team.Worth(float64(len(own)) * f.rowCost()).Sharing(2 * f.blockBytes())
	parallel.Fold(workers, parallel.Pieces(len(own), height),
		func() *whitened { return &whitened{whitener: f.newWhitener(team.Alone(), height)} },
		func(_, i int, w *whitened) {
			from, to := i*height, min(len(own), (i+1)*height)
			w.keys = keys[from:to]
			w.whiten(rows.Subset(own[from:to]))
		},
		func(_ int, w *whitened) {
			floats.Add(g.Noise, w.noise[:])
			for i := 0; i < len(w.keys) && !g.full(); i++ {
				sums := g.add(w.team, w.keys[i], w.rows.RowRange(i*predictors, (i+1)*predictors), predictors, 1+max(f.Classes, 1))
				class := 0
				if f.Classes > 0 {
					class = int(w.y[i])
				}
				sums[0] += w.weights[i] * w.weights[i]
				sums[1+class] += w.weights[i]
			}
		})
}
