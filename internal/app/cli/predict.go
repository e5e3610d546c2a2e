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
	c := &cobra.Command{
		Use:     "predict MODEL DATA [-o FILE]",
		Short:   "Predict every row of a table, as CSV",
		Example: "  mercer predict price.mercer new.csv -o prices.csv",
		Args:    takes("MODEL", "DATA"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.predict(args, output) },
	}
	c.Flags().StringVarP(&output, "output", "o", "", "file to write: .csv, .tsv, .xlsx or .npy (default: stdout)")
	return c
}

func (a *app) predict(args []string, output string) error {
	if err := checkOutput(output, args); err != nil {
		return err
	}
	m, err := a.readModel(args[0])
	if err != nil {
		return err
	}
	s := m.Summary()
	names := predictionNames(&s)
	tables := inPieces(a.tables(m.Reader(a.reader), args[1:]), len(names)+len(s.Classes))
	sheet := a.newSheet(names, tables, func(t *table.Table) (rowFiller, run.Warnings, error) {
		predictions, err := m.Predict(a.ctx, t)
		if err != nil {
			return nil, nil, err
		}
		fill := func(dst []any, row int) []any { return appendPrediction(dst, &s, predictions.At(row)) }
		return fill, predictions.Warnings, nil
	})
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
