//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

// A design is a law that tables are drawn from.
type design struct {
	rows, columns int
	signal        signal
	noise         float64
	classes       int  // zero for a regression
	messy         bool // with a category, missing cells and a skewed column
	megabytes     int
}

// A signal is a function of three uniform numbers, with values of about 0 to 3.
type signal struct {
	name string
	at   func(a, b, c float64) float64
}

var signals = []signal{
	{"linear", func(a, b, c float64) float64 { return 2*a + b - c/4 }},
	{"smooth", func(a, b, c float64) float64 { return 1 + math.Sin(6*a) + b*c }},
	{"steps", func(a, b, c float64) float64 { return math.Floor(3*a*b) + math.Round(c) }},
	{"rough", func(a, b, c float64) float64 { return 2*math.Sqrt(math.Abs(math.Sin(25*a))) + math.Abs(b-c) }},
}

const sweptTables = 100

// designOf returns one of the sweep's designs. Their rows rise evenly, in the logarithm, from 10 to 300,000.
func designOf(index int) design {
	random := rand.New(rand.NewPCG(uint64(index), 0))
	pick := func(among ...int) int { return among[random.IntN(len(among))] }
	return design{
		rows:      int(math.Round(10 * math.Pow(30_000, float64(index)/(sweptTables-1)))),
		columns:   pick(1, 2, 3, 5, 10, 40),
		signal:    signals[index%len(signals)],
		noise:     []float64{0, 0.01, 0.3}[index%3],
		classes:   pick(0, 0, 0, 0, 2, 5),
		messy:     pick(0, 1) == 1,
		megabytes: pick(64, 128, 256, 512),
	}
}

func (d design) String() string {
	const form = "%s,rows=%d,columns=%d,noise=%g,classes=%d,messy=%t,memory=%dMB"
	return fmt.Sprintf(form, d.signal.name, d.rows, d.columns, d.noise, d.classes, d.messy, d.megabytes)
}

// write draws rows into a CSV file, whose target is y.
func (d design) write(b *testing.B, path string, rows int, random *rand.Rand) {
	file, err := os.Create(path)
	testkit.Must(b, err)
	w := bufio.NewWriter(file)
	put := func(format string, cells ...any) { _, _ = fmt.Fprintf(w, format, cells...) } // Flush has the error
	for col := range d.columns {
		put("x%d,", col)
	}
	if d.messy {
		put("kind,skewed,")
	}
	put("y\n")
	x := make([]float64, d.columns)
	for range rows {
		for col := range x {
			x[col] = random.Float64()
			put("%.6f,", x[col])
		}
		y := d.signal.at(x[0], x[1%d.columns], x[2%d.columns]) + d.noise*random.NormFloat64()
		if d.messy {
			kind := random.IntN(4)
			y += float64(kind) / 10
			skewed := fmt.Sprintf("%.4g", math.Exp(3*random.NormFloat64()))
			if random.IntN(10) == 0 {
				skewed = ""
			}
			put("k%d,%s,", kind, skewed)
		}
		if d.classes > 0 {
			class := int(y / 3 * float64(d.classes))
			put("c%d\n", min(max(class, 0), d.classes-1))
		} else {
			put("%.6f\n", y)
		}
	}
	testkit.Must(b, errors.Join(w.Flush(), file.Close()))
}

// BenchmarkAutomaticFit fails if the automatic fit does, or passes its budget. It reports each fit's peak memory over
// that budget, and how the model does on new rows. Run it with -benchtime 1x.
func BenchmarkAutomaticFit(b *testing.B) {
	const newRows = 2000
	for index := range sweptTables {
		d := designOf(index)
		b.Run(d.String(), func(b *testing.B) {
			folder := b.TempDir()
			random := rand.New(rand.NewPCG(uint64(index), 1))
			d.write(b, folder+"/train", d.rows, random)
			d.write(b, folder+"/new", newRows, random)
			for b.Loop() {
				fit, _ := runIn(b, folder, fmt.Sprintf("fit train --target y -o model --memory %dMB", d.megabytes))
				share := peakBytes(fit) / (1e6 * float64(d.megabytes))
				if share > slack {
					b.Errorf("the fit took %.2f times its budget", share)
				}
				b.ReportMetric(share, "peak/budget")
			}
			_, output := runIn(b, folder, "eval model new --json")
			reportScores(b, output)
		})
	}
}

func runIn(b *testing.B, folder, command string) (finished *exec.Cmd, output []byte) {
	c := exec.CommandContext(b.Context(), "mercer", strings.Fields(command)...)
	c.Dir = folder
	var messages strings.Builder
	c.Stderr = &messages
	output, err := c.Output()
	if err != nil {
		b.Fatalf("%s: %v: %s", command, err, &messages)
	}
	return c, output
}

func reportScores(b *testing.B, evaluation []byte) {
	type score struct {
		Metric string
		Value  float64
	}
	var scores struct {
		score
		Baseline float64
		Metrics  []score
	}
	testkit.Must(b, json.Unmarshal(evaluation, &scores))
	b.ReportMetric(scores.Value, scores.Metric)
	b.ReportMetric(scores.Baseline, "baseline")
	for _, s := range scores.Metrics {
		if s.Metric == "coverage" {
			b.ReportMetric(s.Value, s.Metric)
		}
	}
}
