package compare_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/run"
)

func TestLevel(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	normal := (*rand.Rand).NormFloat64
	coin := func(rng *rand.Rand) float64 { return float64(rng.IntN(4) / 3) }
	for _, c := range []struct {
		name         string
		m, n, trials int
		draw         func(*rand.Rand) float64
		test         compare.Test
	}{
		{"small", 12, 20, 1000, normal, compare.Test{}},
		{"ties", 20, 15, 1000, coin, compare.Test{}},
		{"bins", 600, 500, 200, coin, compare.Test{Kernel: unit}},
		{"unequal", 8, 700, 200, normal, compare.Test{Kernel: unit}},
		{"features", 900, 800, 200, normal, compare.Test{Kernel: unit, Budget: run.Budget{Memory: 2_200_000}}},
	} {
		rng, alarms := rand.New(rand.NewPCG(1, 2)), 0
		c.test.Permutations = 39
		c.test.Confidence = 0.8
		c.test.NoExplain = true
		for trial := range c.trials {
			c.test.Seed = uint64(trial)
			a := sample(rng, c.m, 1, c.draw)
			slices.Sort(a.RawMatrix().Data) // as a file may be
			r := mustRun(t, c.test, a, sample(rng, c.n, 1, c.draw))
			if r.Reject {
				alarms++
			}
			if (r.Method == compare.Fourier) != (c.name == "features") {
				t.Fatalf("%s: method %s", c.name, r.Method)
			}
		}
		atMost(t, c.name, alarms, c.trials, 0.2)
		atMost(t, c.name+", too few alarms", c.trials-alarms, c.trials, 0.9)
	}
}

func TestGroupsKeepTheLevel(t *testing.T) {
	rng, alarms := rand.New(rand.NewPCG(3, 4)), [2]int{}
	for trial := range 200 {
		var values [2][]float64
		var groups []int
		for group := range 24 {
			effect := rng.NormFloat64()
			for range 1 + rng.IntN(8) {
				values[group/12] = append(values[group/12], effect+rng.NormFloat64()/4)
				groups = append(groups, group%12)
			}
		}
		for i, groups := range [][]int{groups, nil} {
			test := compare.Test{Groups: groups, Permutations: 39, Seed: uint64(trial)}
			if mustRun(t, test, testkit.Column(values[0]...), testkit.Column(values[1]...)).Reject {
				alarms[i]++
			}
		}
	}
	atMost(t, "with groups", alarms[0], 200, 0.05)
	if alarms[1] < 60 {
		t.Errorf("without groups there were only %d alarms, so this shows nothing", alarms[1])
	}
}

func TestPowerIsAtLeastTheMedianBandwidths(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	for name, draw := range map[string]func(rng *rand.Rand, moved float64) float64{
		"mean":   func(rng *rand.Rand, moved float64) float64 { return rng.NormFloat64() + 0.36*moved },
		"spread": func(rng *rand.Rand, moved float64) float64 { return rng.NormFloat64() * (1 + 0.4*moved) },
		"fine structure": func(rng *rand.Rand, moved float64) float64 {
			return float64(rng.IntN(2)) + rng.NormFloat64()*(0.05+0.15*moved)
		},
	} {
		rng, combined, median := rand.New(rand.NewPCG(5, 6)), 0, 0
		for trial := range 300 {
			a := sample(rng, 40, 3, func(rng *rand.Rand) float64 { return draw(rng, 0) })
			b := sample(rng, 40, 3, func(rng *rand.Rand) float64 { return draw(rng, 1) })
			r := mustRun(t, compare.Test{Permutations: 199, Seed: uint64(trial), NoExplain: true}, a, b)
			if r.Reject {
				combined++
			}
			medianRejects := func(k compare.KernelTest) bool { return k.Kernel == r.Kernel && k.PValue <= 0.05 }
			if slices.ContainsFunc(r.Kernels, medianRejects) {
				median++
			}
		}
		t.Logf("%s: %d against %d of 300", name, combined, median)
		if combined < max(median, 60) {
			t.Errorf("%s: too little power", name)
		}
	}
}
