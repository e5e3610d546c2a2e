package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer/convex"
	"github.com/mercer-go/mercer/internal/compute/check"
)

func (a *app) solveCommand() *cobra.Command {
	var s convex.Solver
	var point string
	c := &cobra.Command{
		Use:   "solve FILE.mps",
		Short: "Solve a linear or convex quadratic program, or check a point",
		Example: `  mercer solve plan.mps --json > answer.json
  mercer solve plan.mps --point answer.json`,
		Args: takes("FILE.mps"),
		RunE: func(_ *cobra.Command, args []string) error {
			var p *convex.Program
			s.Budget = a.budget
			return a.open(args[0], func(in io.Reader, name string) (err error) {
				stop := count(&a.clock.read)
				p, err = convex.ReadMPS(in)
				switch stop(); {
				case err != nil:
				case point != "":
					err = a.open(point, func(in io.Reader, name string) error { return inFile(name, a.checkPoint(s, p, in)) })
				default:
					err = a.solve(s, p)
				}
				return inFile(name, err)
			})
		},
	}
	c.Flags().Var(parsed(&s.Tolerance, "number", parseFraction), "tolerance", "on the relative residuals and duality gap (default 1e-9)")
	c.Flags().StringVar(&point, "point", "", `check the KKT conditions at the "x" of this JSON file, with its "duals" if it has them`)
	return c
}

func (a *app) solve(s convex.Solver, p *convex.Program) error {
	solution, err := s.Solve(a.ctx, p)
	if err != nil {
		return err
	}
	return a.show(struct {
		*convex.Solution
		Variables   []string `json:"variables"`
		Constraints []string `json:"constraints"`
	}{solution, p.Variables, append([]string{}, p.Constraints...)}, nil, func(out *page) {
		out.field("Status", "%s, after %d steps", solution.Status, solution.Report.Iterations)
		switch solution.Status {
		case convex.Optimal:
			describeKKT(out, solution.KKT)
			out.values("Variable", "Value", p.Variables, solution.X)
			out.values("Constraint", "Dual", p.Constraints, solution.Duals)
		case convex.Infeasible:
			out.field("Proof", "%s", cmp.Or(solution.Conflict, "these multiples of the constraints and bounds add up to 0 ≥ 1"))
			out.values("Constraint", "Multiple", p.Constraints, solution.Duals)
			out.values("Bound of", "Multiple", p.Variables, solution.BoundDuals)
		case convex.Unbounded:
			out.field("Proof", "the program is feasible, and each step along this ray stays so and improves the objective by 1")
			out.values("Variable", "Ray", p.Variables, solution.Ray)
		}
	})
}

func (a *app) checkPoint(s convex.Solver, p *convex.Program, in io.Reader) error {
	var point struct{ X, Duals []float64 }
	if err := json.NewDecoder(in).Decode(&point); err != nil {
		return check.Data(`expected JSON such as {"x": [2, 1]}: %v`, err)
	}
	if point.Duals == nil { // the duals of any optimum serve every other
		solution, err := s.Solve(a.ctx, p)
		if err != nil {
			return err
		}
		if point.Duals = solution.Duals; solution.Status != convex.Optimal {
			return check.Data("no point is optimal, because the program is %s", solution.Status)
		}
	}
	k, err := p.Check(point.X, point.Duals)
	if err != nil {
		return err
	}
	return a.show(map[string]any{"kkt": k, "optimal": k.Relative <= 1e-6}, nil, func(out *page) {
		out.field("Optimal", "%s: the largest relative residual is %.1e, against 1e-06", yesOrNo(k.Relative <= 1e-6), k.Relative)
		describeKKT(out, k)
	})
}

func describeKKT(p *page, k *convex.KKT) {
	p.field("Objective", "%.10g", k.Objective)
	p.field("Dual", "%.10g, so the gap is %.1e", k.DualObjective, k.Gap)
	p.field("KKT residuals", "primal %.1e, dual %.1e, complementarity %.1e", k.Primal, k.Dual, k.Complementarity)
}

// values lists the first few.
func (p *page) values(kind, heading string, names []string, values []float64) {
	const most = 20
	if len(values) > 0 {
		p.row()
		p.row(kind, heading)
	}
	for i, v := range values[:min(len(values), most)] {
		p.field(names[i], "%.7g", v)
	}
	if len(values) > most {
		p.row(fmt.Sprintf("and %s more; --json lists all", whole(len(values)-most)))
	}
}
