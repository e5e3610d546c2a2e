package svm_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/svm"
)

// tally returns the votes and the total margin of each of the classes 0, 1, ..., given a row's decisions.
func tally(m *svm.Model, decisions []float64) (votes, margins []float64) {
	votes = make([]float64, len(m.Classes()))
	margins = make([]float64, len(votes))
	for index, p := range m.Pairs() {
		winner := p.Second
		if math.Signbit(decisions[index]) {
			winner = p.First
		}
		votes[int(winner)]++
		margins[int(p.First)] -= decisions[index]
		margins[int(p.Second)] += decisions[index]
	}
	return votes, margins
}

// checkLabels checks that the most votes win, and then the largest margin. It returns how many rows the margin took
// from the least of the tied labels.
func checkLabels(t *testing.T, m *svm.Model, x *mat.Dense) (overturned int) {
	decisions := predict(t, m.Decisions(), x)
	for i, label := range mat.Col(nil, 0, predict(t, m, x)) {
		votes, margins := tally(m, decisions.RawRowView(i))
		for class, count := range votes {
			if count < floats.Max(votes) {
				margins[class] = math.Inf(-1)
			}
		}
		testkit.Near(t, "label", label, float64(floats.MaxIdx(margins)), 0)
		if int(label) != floats.MaxIdx(votes) {
			overturned++
		}
	}
	return overturned
}

func renamed(labels mat.Matrix, names []int) *mat.Dense {
	var out mat.Dense
	out.Apply(func(_, _ int, label float64) float64 { return float64(names[int(label)]) }, labels)
	return &out
}

func reloaded(t *testing.T, m *svm.Model) *svm.Model {
	var file bytes.Buffer
	testkit.Must(t, m.Save(&file))
	loaded, err := svm.Load(&file)
	testkit.Must(t, err)
	return loaded
}

// withOrder loads a model from its file, once the order of the classes there has been replaced.
func withOrder(t *testing.T, m *svm.Model, order []int) (*svm.Model, error) {
	const kind = "support vector machine"
	var file, changed bytes.Buffer
	var fields map[string]any
	var vectors, coefficients, calibration dense.Mat
	testkit.Must(t, m.Save(&file))
	testkit.Must(t, archive.Read(&file, kind, &fields, &vectors, &coefficients, &calibration))
	fields["order"] = order
	testkit.Must(t, archive.Write(&changed, kind, fields, vectors, coefficients, calibration))
	return svm.Load(&changed)
}

func TestTiesGoByMarginButInOldFilesToTheLeastLabel(t *testing.T) {
	x, y := testkit.Classification(1, 300, 2, 5)
	queries := testkit.Normal(2, 3000, 2)
	for _, k := range []kernel.Kernel{kernel.Gaussian{Gamma: 1}, kernel.Linear{}} {
		m := fit(t, svm.Classifier{Kernel: k, Cost: 1}, x, renamed(y, []int{3, 0, 4, 2, 1}))
		if checkLabels(t, m, queries) == 0 {
			t.Errorf("no tie under %v tells the rules apart", k)
		}
		old, err := withOrder(t, m, nil)
		testkit.Must(t, err)
		old = reloaded(t, old)
		decisions := predict(t, old.Decisions(), queries)
		testkit.Close(t, "decisions", decisions, predict(t, m.Decisions(), queries), 1e-12)
		for i, label := range mat.Col(nil, 0, predict(t, old, queries)) {
			votes, _ := tally(old, decisions.RawRowView(i))
			testkit.Near(t, "label", label, float64(floats.MaxIdx(votes)), 0)
		}
		if _, err := withOrder(t, m, []int{0, 1, 2, 3, 3}); err == nil {
			t.Error("loaded an order that lacks a class")
		}
	}
}

func TestRenamingLabelsChangesNoPrediction(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x, y := testkit.Classification(1, 600, 2, 5)
	wide, wideY := testkit.Classification(2, 300, 70, 4)
	// Rows that say nothing give decisions of exactly zero, and equal probabilities.
	blank := mat.NewDense(30, 1, nil)
	for _, data := range [][2]*mat.Dense{
		{x, y},
		{wide, wideY},
		{blank, testkit.Column(slices.Repeat([]float64{0, 1}, 15)...)},
		{blank, testkit.Column(slices.Repeat([]float64{0, 1, 2}, 10)...)},
	} {
		for _, tuner := range []svm.Tuner{
			{Classifier: svm.Classifier{Kernel: kernel.Gaussian{Gamma: 1}}, Cost: new(1.0)},
			{Classifier: svm.Classifier{Kernel: kernel.Linear{}, Balanced: true}, Cost: new(0.01)},
			{Classifier: svm.Classifier{Kernel: gaussian, Probabilities: true}, Cost: new(1.0)},
			{Classifier: svm.Classifier{Seed: 3}},
		} {
			names := random.Perm(1 + int(mat.Max(data[1])))
			if slices.IsSorted(names) {
				slices.Reverse(names)
			}
			checkRenaming(t, tuner, data[0], data[1], names)
		}
	}
}

func checkRenaming(t *testing.T, tuner svm.Tuner, x, y *mat.Dense, names []int) {
	var queries mat.Dense
	queries.Stack(x, testkit.Normal(3, 1000, x.RawMatrix().Cols))
	original, err := tuner.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	other, err := tuner.Fit(t.Context(), x, renamed(y, names))
	testkit.Must(t, err)
	want := renamed(predict(t, original, &queries), names)
	for _, m := range []*svm.Model{other, reloaded(t, other)} {
		testkit.Close(t, "labels", predict(t, m, &queries), want, 0)
		if m.Probabilities() == nil {
			continue
		}
		before := predict(t, original.Probabilities(), &queries)
		after := predict(t, m.Probabilities(), &queries)
		for class, name := range names {
			testkit.Close(t, "probabilities", after.ColView(name), before.ColView(class), 0)
		}
		for i, label := range mat.Col(nil, 0, want) {
			testkit.Near(t, "the likeliest class", float64(floats.MaxIdx(after.RawRowView(i))), label, 0)
		}
	}
}
