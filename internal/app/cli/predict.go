package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func (a *app) predictCommand() *cobra.Command {
	var output string
	var keep []string
	c := &cobra.Command{
		Use:     "predict MODEL DATA [-o FILE]",
		Short:   "Predict every row of a table, as CSV",
		Example: "  mercer predict price.mercer new.csv --keep id -o prices.csv",
		Args:    takes("MODEL", "DATA"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.predict(args, output, keep) },
	}
	c.Flags().StringVarP(&output, "output", "o", "", "file to write: .csv, .tsv, .xlsx or .npy (default: stdout)")
	c.Flags().StringSliceVar(&keep, "keep", nil, "columns of the data to copy, as text, in front")
	return c
}

func (a *app) predict(args []string, output string, keep []string) error {
	if err := checkOutput(output, args); err != nil {
		return err
	}
	m, err := a.readModel(args[0])
	if err != nil {
		return err
	}
	s := m.Summary()
	names := predictionNames(&s)
	hasNotes := a.json || !isNumPy(output) // which holds only numbers
	if hasNotes {
		names = append(names, "note")
	}
	data := args[1:]
	if len(keep) > 0 {
		if err := a.makeRereadable(data); err != nil {
			return err
		}
	}
	tables := inPieces(a.tables(m.Reader(a.reader), data), len(names)+len(s.Classes))
	sheet := a.newSheet(names, tables, func(t *table.Table) (rowFiller, run.Warnings, error) {
		predictions, err := m.Predict(a.ctx, t)
		if err != nil {
			return nil, nil, err
		}
		fill := func(dst []any, row int) []any {
			p := predictions.At(row)
			dst = appendPrediction(dst, &s, p)
			if hasNotes {
				dst = append(dst, noteOf(p))
			}
			return dst
		}
		return fill, predictions.Warnings, nil
	})
	if err := a.keepColumns(sheet, keep, m.Reader(a.reader), data); err != nil {
		return err
	}
	err = a.writeSheet(sheet, output, a.json)
	a.warn(sheet.warnings)
	return err
}

func predictionNames(s *mercer.Summary) []string {
	names := []string{"prediction"}
	if s.HasIntervals {
		names = append(names, "lower", "upper")
	}
	for i := 0; s.HasProbabilities && i < len(s.Classes); i++ {
		names = append(names, "p_"+s.Classes[i])
	}
	if s.HasSets {
		names = append(names, "set")
	}
	return names
}

func appendPrediction(dst []any, s *mercer.Summary, p mercer.Prediction) []any {
	if s.Task == mercer.Classify {
		dst = append(dst, p.Label)
	} else {
		dst = append(dst, p.Value)
	}
	if s.HasIntervals {
		dst = append(dst, p.Lower, p.Upper)
	}
	for _, probability := range p.Probabilities {
		dst = append(dst, probability)
	}
	if s.HasSets {
		dst = append(dst, strings.Join(p.Set, "|"))
	}
	return dst
}

func noteOf(p mercer.Prediction) string {
	texts := make([]string, len(p.Notes))
	for i, note := range p.Notes {
		texts[i] = note.String()
	}
	return strings.Join(texts, "|")
}
