package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/mercer-go/mercer/run"
)

// progress is a bar on stderr, if that is a terminal.
type progress struct {
	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	stage string
}

func (p *progress) start() func(run.Progress) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	const steps = 1000
	quietUntil := time.Now().Add(200 * time.Millisecond) // a quick command shows nothing
	return func(at run.Progress) {
		if time.Now().Before(quietUntil) {
			return
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.bar == nil || at.Stage != p.stage {
			p.erase()
			p.stage = at.Stage
			p.bar = progressbar.NewOptions(steps,
				progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSetWidth(30),
				progressbar.OptionSetDescription(at.Stage),
				progressbar.OptionSetRenderBlankState(true),
				progressbar.OptionSetPredictTime(false),
				progressbar.OptionSetElapsedTime(false),
				progressbar.OptionThrottle(50*time.Millisecond),
			)
		}
		_ = p.bar.Set(int(at.Done * (steps - 1))) // a bar that cannot be drawn is no reason to stop
	}
}

func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear() // as above
		p.bar = nil
	}
}

// A clock counts everything as computing but the moving and parsing of bytes.
type clock struct {
	start       time.Time
	read, write time.Duration
}

// count adds the time until its result is called to total.
func count(total *time.Duration) func() {
	start := time.Now()
	return func() { *total += time.Since(start) }
}

// discount takes the time until its result is called from total.
func discount(total *time.Duration) func() {
	start := time.Now()
	return func() { *total -= time.Since(start) }
}

func (c *clock) String() string {
	compute := time.Since(c.start) - c.read - c.write
	const format = `{"read": %.6f, "compute": %.6f, "write": %.6f}`
	return fmt.Sprintf(format, c.read.Seconds(), compute.Seconds(), c.write.Seconds())
}
