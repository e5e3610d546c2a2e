package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/table"
)

func watchLevel(l *lab) {
	const rows, frequencies = 1000, 48
	alarmed := func(rng *rand.Rand, w world, tables ...*table.Table) float64 {
		s := compare.TableWatch{Watch: compare.Watch{Frequencies: frequencies, Seed: rng.Uint64(), Budget: alone}}
		if w.mess == grouped {
			s.Drop = []string{w.group()}
		}
		batches := func(yield func(*table.Table, error) bool) {
			for _, t := range tables {
				if !yield(t, nil) {
					return
				}
			}
		}
		return float64(must(s.Run(l.ctx, batches, func(compare.Change) error { return nil })).Changes)
	}
	for _, m := range everyMess {
		if m == sorted { // that is a change
			continue
		}
		w := world{mess: m}
		l.level(string(m), confidence, exact, l.sample(l.trials(4), func(rng *rand.Rand) float64 {
			return 1 - alarmed(rng, w, w.inRuns(rng, rows))
		}))
		l.atLeast(l.sample(l.trials(25), func(rng *rand.Rand) float64 {
			return alarmed(rng, w, w.inRuns(rng, rows/2), withFarTargets(w.inRuns(rng, rows/2), 1))
		}), confidence)
	}
}

// inRuns returns about so many rows as a stream has them, with those of a group, or the copies of one, side by side.
func (w world) inRuns(rng *rand.Rand, count int) *table.Table {
	return w.tableOf(w.runs(rng, count))
}

// keyRows returns the rows of a table whose first column has so many distinct keys. They count up, as identifiers do.
func keyRows(rng *rand.Rand, m mess, keys int) []string {
	const mostCopies, blankEvery = 5, 5
	var rows []string
	for key := range keys {
		times := 1
		switch m {
		case copied:
			times += rng.IntN(mostCopies)
		case skewed: // by Zipf's law
			times += keys / 10 / (key + 1)
		case missing:
			if key%blankEvery == 0 {
				rows = append(rows, ",x\n")
			}
		}
		rows = append(rows, slices.Repeat([]string{fmt.Sprint(key, ",x\n")}, times)...)
	}
	if m != sorted {
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	return rows
}

func distinctCoverage(l *lab) {
	const (
		keys                      = 1500 // enough to fill the buffer of each method more than twice
		sketchEpsilon, cvmEpsilon = 0.15, 0.5
	)
	count := func(c distinct.Counter, rows []string) {
		column := distinct.Keys{Column: "key", Reader: table.Reader{Budget: alone}}
		must(column.AddTo(l.ctx, c, strings.NewReader("key,other\n"+strings.Join(rows, "")), "simulated"))
	}
	// Half of the rows go to another sketch, which is merged.
	bySketch := func(s distinct.Settings, rows []string) distinct.Count {
		first := must(s.Sketch())
		second := must(s.Sketch())
		count(first, rows[:len(rows)/2])
		count(second, rows[len(rows)/2:])
		stopOn(first.Merge(second))
		return first.Count()
	}
	byCVM := func(s distinct.Settings, rows []string) distinct.Count {
		c := must(distinct.NewKeyCVM(distinct.CVMSettings{Settings: s, MaxItems: int64(len(rows))}))
		count(c, rows)
		return must(c.Count())
	}
	for _, m := range []mess{clean, missing, copied, skewed, sorted} {
		rows := keyRows(l.rng, m, keys)
		level := func(method string, epsilon float64, trials int, by func(distinct.Settings, []string) distinct.Count) {
			held, narrow := l.samplePairs(trials, func(rng *rand.Rand) (float64, float64) {
				c := by(distinct.Settings{Epsilon: epsilon, Seed: rng.Uint64(), Budget: alone}, rows)
				widest := 2*epsilon/(1-epsilon*epsilon)*c.Estimate + 2 // and the rounding of both ends
				return event(c.Lower <= keys && keys <= c.Upper), event(!c.Exact && c.Upper-c.Lower <= widest)
			})
			l.level(method+", "+string(m), confidence, exact, held)
			l.atLeast(narrow, confidence)
		}
		level("sketch", sketchEpsilon, l.Trials, bySketch)
		level("cvm", cvmEpsilon, l.trials(4), byCVM)
	}
}
