package krr_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

func BenchmarkFit(b *testing.B) {
	smooth := kernel.Gaussian{Gamma: 0.1}
	for _, c := range []struct {
		name       string
		rows, cols int
		krr.Ridge
	}{
		{name: "small", rows: 1000, cols: 10, Ridge: krr.Ridge{Kernel: smooth, Lambda: 0.1}},
		{name: "low rank", rows: 16_000, cols: 6, Ridge: krr.Ridge{Kernel: smooth, Lambda: 0.1}},
		{name: "high rank", rows: 10_000, cols: 10, Ridge: krr.Ridge{Kernel: kernel.Laplacian{Gamma: 0.3}, Lambda: 1e-3}},
		{name: "wide", rows: 6000, cols: 784, Ridge: krr.Ridge{Kernel: kernel.Gaussian{Gamma: 1e-3}, Lambda: 0.1}},
		{name: "Nyström", rows: 200_000, cols: 10, Ridge: krr.Ridge{Kernel: smooth, Lambda: 0.1, Centers: 2000}},
	} {
		b.Run(c.name, func(b *testing.B) {
			x, y := testkit.Regression(1, c.rows, c.cols, 1)
			for b.Loop() {
				m, err := c.Fit(b.Context(), x, y)
				testkit.Must(b, err)
				b.ReportMetric(float64(m.Report().Iterations), "iterations")
			}
		})
	}
}

func BenchmarkPredictRow(b *testing.B) {
	x, y := testkit.Regression(1, 2000, 10, 1)
	m, err := krr.Ridge{Kernel: kernel.Gaussian{Gamma: 0.1}, Lambda: 0.1}.Fit(b.Context(), x, y)
	testkit.Must(b, err)
	b.ReportAllocs()
	var out [1]float64
	for b.Loop() {
		testkit.Must(b, m.PredictRow(out[:], x.RawRowView(0)))
	}
}

// BenchmarkFiveMillionRows reports the peak resident memory of the process beyond the data, so run it alone.
func BenchmarkFiveMillionRows(b *testing.B) {
	const rows, cols = 5_000_000, 10
	x, y := testkit.Regression(1, rows, cols, 1)
	r := krr.Ridge{Kernel: kernel.Gaussian{Gamma: 0.1}, Lambda: 0.1, Centers: 5000, Budget: run.Budget{Memory: 1e9}}
	for b.Loop() {
		m, err := r.Fit(b.Context(), x, y)
		testkit.Must(b, err)
		b.ReportMetric(float64(m.Report().Iterations), "iterations")
	}
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	if _, peak, ok := strings.Cut(string(status), "VmHWM:"); ok {
		kilobytes, err := strconv.ParseFloat(strings.Fields(peak)[0], 64)
		testkit.Must(b, err)
		const dataBytes = 8 * rows * (cols + 1)
		b.ReportMetric((1024*kilobytes-dataBytes)/1e6, "MB-beyond-data")
	}
}
