package convex

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/file/stream"
	"github.com/mercer-go/mercer/run"
)

const maxMPSBytes = 2 << 30

// ReadMPS reads a program in free or fixed MPS, which may be compressed, with a QUADOBJ, QSECTION or QMATRIX.
// Integer variables and quadratic constraints are errors.
func ReadMPS(in io.Reader) (*Program, error) {
	content, release, err := stream.Unpack(bufio.NewReader(in))
	if err != nil {
		return nil, err
	}
	defer release()
	var text strings.Builder
	if size, err := io.Copy(&text, io.LimitReader(stream.Text(content), maxMPSBytes)); err != nil {
		return nil, err
	} else if size == maxMPSBytes {
		return nil, &run.DataError{Problem: "the file is larger than the limit of 2 GB"}
	}
	// The two forms differ only where a name holds a space, and then the free one fails.
	p, fault := parseMPS(text.String(), strings.Fields)
	if fault == nil {
		return p, nil
	}
	p, fixed := parseMPS(text.String(), fixedFields)
	if fixed == nil {
		return p, nil
	}
	if fixed.Line > fault.Line {
		fault = fixed
	}
	return nil, fault
}

// fixedFields returns those that are not blank, or nothing if there is text between them.
func fixedFields(line string) (fields []string) {
	end := 0
	for _, span := range [][2]int{{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}, {72, 72}} {
		from, to := min(span[0], len(line)), min(span[1], len(line))
		if strings.TrimSpace(line[end:from]) != "" {
			return nil
		}
		if field := strings.TrimSpace(line[from:to]); field != "" {
			fields = append(fields, field)
		}
		end = to
	}
	return fields
}

// The places of the rows that are not constraints.
const (
	objectiveRow = -1
	freeRow      = -2
)

type mpsParser struct {
	Program
	section       string
	rows, columns map[string]int
	hasObjective  bool
	kinds         []byte
	sides, ranges []float64
	lowered       map[int]bool      // the variables whose lower bound was given
	sets          map[string]string // by section, the one set of values
	quadratic     map[[2]int]float64
}

func parseMPS(text string, split func(string) []string) (*Program, *run.DataError) {
	p := &mpsParser{rows: map[string]int{}, columns: map[string]int{}, lowered: map[int]bool{}, sets: map[string]string{}, quadratic: map[[2]int]float64{}}
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) == "" || line[0] == '*' {
			continue
		}
		var err error
		if !p.heading(line) {
			err = p.record(split(strings.TrimRight(line, "\r\n")))
		}
		if err == nil && p.section == "ENDATA" {
			if err = p.finish(); err == nil {
				return &p.Program, nil
			}
		}
		if err != nil {
			return nil, &run.DataError{Line: number, Problem: err.Error()}
		}
	}
	return nil, &run.DataError{Line: number, Problem: "the file ends without ENDATA, so it may be cut short"}
}

// heading reports whether the line starts a section. Free MPS need not indent its records.
func (p *mpsParser) heading(line string) bool {
	if line[0] == ' ' || line[0] == '\t' {
		return false
	}
	fields := strings.Fields(strings.ToUpper(line))
	switch name := fields[0]; {
	case name == "OBJSENSE" && len(fields) == 2:
		p.Maximize = strings.HasPrefix(fields[1], "MAX")
	case name == "NAME" && p.section == "", len(fields) == 1 && p.section != "OBJSENSE":
	case len(fields) <= 2 && slices.Contains([]string{"ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA", "QSECTION", "QCMATRIX"}, name):
	default:
		return false
	}
	if p.section = fields[0]; p.section == "QSECTION" && len(fields) > 1 && p.rows[strings.Fields(line)[1]] != objectiveRow {
		p.section = "QCMATRIX"
	}
	return true
}

var errFields = errors.New("the line has too few or too many fields")

func (p *mpsParser) record(fields []string) error {
	if len(fields) == 0 {
		return errFields
	}
	switch p.section {
	case "OBJSENSE":
		if p.Maximize = strings.HasPrefix(strings.ToUpper(fields[0]), "MAX"); !p.Maximize && !strings.HasPrefix(strings.ToUpper(fields[0]), "MIN") {
			return fmt.Errorf("the sense %.40q is neither MIN nor MAX", fields[0])
		}
		return nil
	case "ROWS":
		return p.row(fields)
	case "COLUMNS":
		return p.column(fields)
	case "RHS", "RANGES":
		return p.side(fields)
	case "BOUNDS":
		return p.boundRecord(fields)
	case "QUADOBJ", "QSECTION", "QMATRIX":
		return p.product(fields)
	case "QCMATRIX":
		return errors.New("quadratic constraints are not supported")
	case "", "NAME":
		return errors.New("this is not MPS: a section such as ROWS must come first")
	}
	return fmt.Errorf("the section %.40q is not supported", p.section)
}

func parseValue(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil { // Fortran's exponent
		v, err = strconv.ParseFloat(strings.Replace(strings.ToLower(text), "d", "e", 1), 64)
	}
	if err != nil && !math.IsInf(v, 0) || math.IsNaN(v) {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	if math.Abs(v) >= 1e20 {
		v = math.Inf(int(math.Copysign(1, v)))
	}
	return v, nil
}

// pairs visits the names, found among those known, and the values that follow them.
func pairs(fields []string, known map[string]int, finite bool, visit func(index int, value float64) error) error {
	if len(fields) != 2 && len(fields) != 4 {
		return errFields
	}
	for ; len(fields) > 0; fields = fields[2:] {
		index, ok := known[fields[0]]
		if !ok {
			return fmt.Errorf("%.40q has not been declared", fields[0])
		}
		v, err := parseValue(fields[1])
		if err == nil && math.IsInf(v, 0) && (finite || index == objectiveRow) {
			err = fmt.Errorf("the coefficient %.40q is infinite, as anything from 1e20 up counts", fields[1])
		}
		if err == nil && index != freeRow {
			err = visit(index, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *mpsParser) row(fields []string) error {
	if len(fields) != 2 {
		return errFields
	}
	kind, name := strings.ToUpper(fields[0]), fields[1]
	switch _, twice := p.rows[name]; {
	case twice:
		return fmt.Errorf("the row %.40q is declared twice", name)
	case kind == "N" && !p.hasObjective:
		p.rows[name], p.hasObjective = objectiveRow, true
	case kind == "N":
		p.rows[name] = freeRow
	case kind == "E" || kind == "L" || kind == "G":
		p.rows[name], p.Constraints = len(p.kinds), append(p.Constraints, name)
		p.kinds, p.sides, p.ranges = append(p.kinds, kind[0]), append(p.sides, 0), append(p.ranges, math.NaN())
	default:
		return fmt.Errorf("the kind of row %.40q is not N, E, L or G", fields[0])
	}
	return nil
}

var errInteger = errors.New("integer variables are not convex, so they are not supported")

func (p *mpsParser) column(fields []string) error {
	if len(fields) > 1 && strings.EqualFold(fields[1], "'MARKER'") {
		return errInteger
	}
	col := p.variable(fields[0])
	return pairs(fields[1:], p.rows, true, func(row int, v float64) error {
		if row == objectiveRow {
			p.Linear[col] += v
		} else {
			p.A = append(p.A, Entry{row, col, v})
		}
		return nil
	})
}

func (p *mpsParser) variable(name string) int {
	if _, known := p.columns[name]; !known {
		p.columns[name], p.Variables = len(p.Linear), append(p.Variables, name)
		p.Linear, p.Bounds = append(p.Linear, 0), append(p.Bounds, Interval{0, math.Inf(1)})
	}
	return p.columns[name]
}

// oneSet refuses a second set of values in a section, since programs disagree on what that means.
func (p *mpsParser) oneSet(name string) error {
	if first, ok := p.sets[p.section]; ok && first != name {
		return fmt.Errorf("%s has the sets %.40q and %.40q: keep one", p.section, first, name)
	}
	p.sets[p.section] = name
	return nil
}

func (p *mpsParser) side(fields []string) error {
	if len(fields)%2 == 1 {
		if err := p.oneSet(fields[0]); err != nil {
			return err
		}
	}
	return pairs(fields[len(fields)%2:], p.rows, false, func(row int, v float64) error {
		switch {
		case row == objectiveRow && p.section == "RHS":
			p.Constant = -v
		case p.section == "RHS":
			p.sides[row] = v
		case row != objectiveRow:
			p.ranges[row] = v
		}
		return nil
	})
}

func (p *mpsParser) boundRecord(fields []string) error {
	kind := strings.ToUpper(fields[0])
	switch fields = fields[1:]; kind {
	case "BV", "LI", "UI", "SC":
		return errInteger
	case "FR", "MI", "PL":
		fields = append(fields[:min(len(fields), 2)], "0")
	case "LO", "UP", "FX":
	default:
		return fmt.Errorf("the kind of bound %.40q is not LO, UP, FX, FR, MI or PL", kind)
	}
	if len(fields) != 2 && len(fields) != 3 {
		return errFields
	}
	if len(fields) == 3 {
		if err := p.oneSet(fields[0]); err != nil {
			return err
		}
	}
	return pairs(fields[len(fields)-2:], p.columns, false, func(col int, v float64) error {
		in := &p.Bounds[col]
		switch kind {
		case "LO", "FX":
			in.Lower, p.lowered[col] = v, true
		case "FR", "MI":
			in.Lower, p.lowered[col] = math.Inf(-1), true
		}
		switch kind {
		case "UP", "FX":
			if in.Upper = v; v < 0 && !p.lowered[col] {
				in.Lower = math.Inf(-1)
			}
		case "FR", "PL":
			in.Upper = math.Inf(1)
		}
		return nil
	})
}

// product reads entries of P. QMATRIX lists both triangles, and the others one.
func (p *mpsParser) product(fields []string) error {
	row, ok := p.columns[fields[0]]
	if !ok {
		return fmt.Errorf("%.40q has not been declared", fields[0])
	}
	return pairs(fields[1:], p.columns, true, func(col int, v float64) error {
		_, mirrored := p.quadratic[[2]int{col, row}]
		if p.quadratic[[2]int{row, col}] += v; row != col && p.section == "QMATRIX" {
			v /= 2
		} else if row != col && mirrored {
			return fmt.Errorf("%s lists this pair both ways round: keep one, or call the section QMATRIX", p.section)
		}
		p.P = append(p.P, Entry{row, col, v})
		return nil
	})
}

func (p *mpsParser) finish() error {
	for i, kind := range p.kinds {
		side, span := p.sides[i], p.ranges[i]
		if math.IsNaN(span) {
			span = map[bool]float64{true: 0, false: math.Inf(1)}[kind == 'E']
		}
		in := Interval{side, side}
		switch above := kind == 'G' || kind == 'E' && span > 0; {
		case math.IsInf(span, 0) && above:
			in.Upper = math.Inf(1)
		case math.IsInf(span, 0):
			in.Lower = math.Inf(-1)
		case above:
			in.Upper += math.Abs(span)
		default:
			in.Lower -= math.Abs(span)
		}
		p.Rows = append(p.Rows, in)
	}
	if len(p.Linear) == 0 {
		return errors.New("the program has no variables")
	}
	return nil
}
