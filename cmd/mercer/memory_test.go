//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

// writeTable writes a CSV file whose columns are noise, followed by a target y.
func writeTable(t *testing.T, path string, rows, cols int, target func(row int, first float64) any) {
	file, err := os.Create(path)
	testkit.Must(t, err)
	w := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(uint64(len(path)), 1))
	var line []byte
	for col := range cols {
		line = fmt.Appendf(line, "x%d,", col)
	}
	line = append(line, "y\n"...)
	for row := range rows {
		first := 0
		for col := range cols {
			cell := random.IntN(1000)
			if col == 0 {
				first = cell
			}
			line = append(strconv.AppendInt(line, int64(cell), 10), ',')
		}
		line = fmt.Appendln(line, target(row, float64(first)))
		_, err := w.Write(line)
		testkit.Must(t, err)
		line = line[:0]
	}
	testkit.Must(t, errors.Join(w.Flush(), file.Close()))
}

// slack is how far the process may pass --memory, which the garbage collector holds only softly.
const slack = 1.15

// peakBytes returns the most memory that a finished command had at once.
func peakBytes(c *exec.Cmd) float64 {
	return 1024 * float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func TestPipesStreamAndLeaveNoCopy(t *testing.T) {
	folder := t.TempDir()
	scratch := t.TempDir()
	writeTable(t, folder+"/rows", 400_000, 5, func(_ int, first float64) any { return first })
	const script = "mercer fit <(cat rows) - --target y --method ols --json --memory 16MB <rows"
	c := exec.CommandContext(t.Context(), "bash", "-c", script)
	c.Dir = folder
	c.Env = append(c.Environ(), "TMPDIR="+scratch)
	if output, err := c.CombinedOutput(); !strings.Contains(string(output), `"rows":800000`) {
		t.Errorf("%v: %.300s", err, output)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestMemoryHolds(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector takes memory of its own")
	}
	const budget = 160e6
	folder := t.TempDir()
	amount := func(row int, first float64) any { return first/1000 + float64(row%7)/100 }
	writeTable(t, folder+"/wide", 400, 5000, amount)
	writeTable(t, folder+"/classes", 5000, 3, func(_ int, first float64) any { return fmt.Sprint("k", first) })
	writeTable(t, folder+"/long", 2_000_000, 1, amount)
	writeTable(t, folder+"/a", 1500, 1000, amount)
	writeTable(t, folder+"/bb", 1500, 1000, amount)
	for _, command := range []string{
		"fit wide --target y -o model",
		"fit classes --target y -o model",
		"predict model classes -o /dev/null",
		"fit long --target y --method ridge --degree 3 --holdout 0.2",
		"bound mean long --column y --range 0,2",
		"compare a bb",
	} {
		c := exec.CommandContext(t.Context(), "mercer", strings.Fields(command+" --memory 160MB")...)
		c.Dir = folder
		if output, err := c.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %.300s", command, err, output)
		}
		if peak := peakBytes(c); peak > slack*budget {
			t.Errorf("%s took %.0f MB", command, peak/1e6)
		}
	}
}
