package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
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
	m, t, err := a.readModelAndTable(args)
	if err != nil {
		return err
	}
	predictions, err := m.Predict(a.ctx, t)
	if err != nil {
		return err
	}
	a.warn(predictions.Warnings)
	sheet := predictionSheet(m.Summary(), predictions)
	return a.write(output, func(w io.Writer) error {
		if a.json {
			return writeJSON(w, sheet.byColumn(predictions.Warnings))
		}
		return sheet.writeAs(w, output)
	})
}

func predictionSheet(s mercer.Summary, predictions *mercer.Predictions) sheet {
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
	return sheet{names, predictions.Len(), func(dst []any, row int) []any {
		p := predictions.At(row)
		if dst = append(dst, p.Value); s.Task == mercer.Classify {
			dst[0] = p.Label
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
	}}
}
