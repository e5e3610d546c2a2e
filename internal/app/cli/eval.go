package cli

import "github.com/spf13/cobra"

func (a *app) evalCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "eval MODEL DATA",
		Short:   "Measure a model's error on rows whose target is known",
		Example: "  mercer eval price.mercer sold.csv",
		Args:    takes("MODEL", "DATA"),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := a.readModel(args[0])
			if err != nil {
				return err
			}
			e, err := m.EvaluateBatches(a.ctx, a.tables(m.Reader(a.reader), args[1:]))
			if err != nil {
				return err
			}
			return a.show(e, e.Warnings, func(p *page) {
				p.evaluation("Score", e)
				if len(e.Confusion) == 0 || len(e.Confusion) > 12 {
					return
				}
				p.row()
				p.row(append([]string{"Actual, by predicted"}, e.Classes...)...)
				for class, counts := range e.Confusion {
					cells := []string{e.Classes[class]}
					for _, count := range counts {
						cells = append(cells, whole(count))
					}
					p.row(cells...)
				}
			})
		},
	}
}
