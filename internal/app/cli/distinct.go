package cli

import (
	"bufio"
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer/distinct"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

// A tally is one run of distinct.
type tally struct {
	*app
	settings             distinct.Settings
	method, column, save string
	seeded               bool

	sketch *distinct.Sketch
	cvm    *distinct.KeyCVM
	empty  int64
}

func (a *app) distinctCommand() *cobra.Command {
	t := tally{app: a, method: "sketch"}
	c := &cobra.Command{
		Use:   "distinct [FILE...]",
		Short: "Count distinct lines or values, in fixed memory",
		Example: `  mercer distinct monday.log.gz tuesday.log.gz
  mercer distinct visits.csv --column user -o monday.sketch
  mercer distinct monday.sketch tuesday.sketch`,
		RunE: func(c *cobra.Command, files []string) error {
			t.seeded = c.Flags().Changed("seed")
			return t.run(orStdin(files))
		},
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVar(&t.column, "column", "", "count the values of this column of a table, and not lines")
	f.Var(parsed(&t.settings.Epsilon, "number", parseFraction), "epsilon", "relative error to stay within (default 0.01)")
	f.Var(parsed(&t.settings.Delta, "number", parseFraction), "delta", "chance of failing to (default 1 − confidence)")
	f.Var(word(&t.method), "method", "sketch or cvm (default sketch)")
	f.StringVarP(&t.save, "output", "o", "", "file to save the sketch in; give saved sketches as files to merge them")
	return c
}

func (t *tally) run(files []string) (err error) {
	t.settings.Seed, t.settings.Budget = t.seed, t.budget
	if t.confidence != nil {
		t.settings.Delta = cmp.Or(t.settings.Delta, t.alpha())
	}
	switch {
	case len(t.columns)+len(t.drop) > 0:
		err = &run.SettingError{Name: "column", Problem: "names the one column to count; --columns and --drop do not apply"}
	case t.method == "cvm" && (t.save != "" || t.plan != nil):
		err = &run.SettingError{Name: "method", Problem: "must be sketch, to be saved or sharded: the states of cvm cannot be merged"}
	case t.method == "cvm":
		t.cvm, err = distinct.NewKeyCVM(distinct.CVMSettings{Settings: t.settings})
	case t.method != "sketch":
		err = check.Refuse("method", "sketch or cvm", t.method)
	}
	if err := cmp.Or(err, checkOutput(t.save, nil)); err != nil {
		return err
	}
	if t.plan != nil {
		source, err := t.plan.source(files, nil)
		if err == nil {
			t.sketch, t.empty, err = t.settings.SketchFrom(t.ctx, source, t.column)
		}
		if err != nil {
			return err
		}
		return t.finish()
	}
	for _, path := range files {
		if err := t.open(path, func(in io.Reader, name string) error { return inFile(name, t.add(bufio.NewReader(in), path, name)) }); err != nil {
			return err
		}
	}
	return t.finish()
}

func (t *tally) add(in *bufio.Reader, path, name string) (err error) {
	if archive.Begins(in) {
		return t.merge(in)
	}
	if err := checkOutput(t.save, []string{path}); err != nil { // only a sketch may be updated in place
		return err
	}
	var counter distinct.Counter = t.cvm
	if t.cvm == nil {
		if t.sketch == nil {
			if t.sketch, err = t.settings.Sketch(); err != nil {
				return err
			}
		}
		counter = t.sketch
	}
	empty, err := distinct.Keys{Column: t.column, Reader: t.reader}.AddTo(t.ctx, counter, in, name)
	t.empty += empty
	return err
}

// merge adds a saved sketch. The first gives the settings that no flag does.
func (t *tally) merge(in io.Reader) error {
	if t.cvm != nil {
		return check.Data("a saved sketch cannot join a count by cvm")
	}
	saved, err := distinct.Load(in)
	if err == nil && t.sketch == nil {
		s, own := t.settings, saved.Settings()
		if s.Epsilon, s.Delta = cmp.Or(s.Epsilon, own.Epsilon), cmp.Or(s.Delta, own.Delta); !t.seeded {
			s.Seed = own.Seed
		}
		t.sketch, err = s.Sketch()
	}
	if err != nil {
		return err
	}
	return t.sketch.Merge(saved)
}

func (t *tally) finish() (err error) {
	result := struct {
		distinct.Count
		Method     string       `json:"method"`
		Confidence float64      `json:"confidence"`
		Warnings   run.Warnings `json:"warnings"`
	}{Method: t.method, Confidence: 1 - cmp.Or(t.settings.Delta, 0.05)}
	if t.cvm != nil {
		result.Count, err = t.cvm.Count()
	} else {
		result.Count, result.Confidence = t.sketch.Count(), 1-t.sketch.Settings().Delta
	}
	if t.save != "" {
		err = t.write(t.save, t.sketch.Save)
	}
	if err != nil || t.save == standardStream {
		return err
	}
	things := "line"
	if t.column != "" {
		things = "value"
	}
	if t.empty > 0 {
		result.Warnings = append(result.Warnings, run.Warning{Kind: run.SkippedEmpty, Count: int(t.empty), Detail: things})
	}
	return t.show(result, result.Warnings, func(p *page) {
		if result.Exact {
			p.field("Distinct", "%s, exactly", whole(result.Estimate))
		} else {
			p.field("Distinct", "about %s (%s interval %s to %s)", whole(result.Estimate), percent(result.Confidence), whole(result.Lower), whole(result.Upper))
		}
		p.field("Among", "%s %ss", whole(result.Items), things)
	})
}
