package convex

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/internal/file/stream"
	"github.com/mercer-go/mercer/run"
)

// ReadMPS reads a program in free or fixed MPS, which may be compressed, with a QUADOBJ, QSECTION or QMATRIX.
// Integer variables and quadratic constraints are errors.
func ReadMPS(in io.Reader) (*Program, error) { return ReadMPSWithin(in, run.Budget{}) }

// ReadMPSWithin is [ReadMPS] within a budget other than the default.
func ReadMPSWithin(in io.Reader, budget run.Budget) (*Program, error) {
	text, err := readText(in, budget)
	if err != nil {
		return nil, err
	}
	// The two forms differ only where a name holds a space, and then the free one fails.
	p, fault := parseMPS(text, strings.Fields)
	if fault == nil {
		return p, nil
	}
	p, fixed := parseMPS(text, fixedFields)
	if fixed == nil {
		return p, nil
	}
	if fixed.Line > fault.Line {
		fault = fixed
	}
	return nil, fault
}

// A textSize counts what is written to it.
type textSize struct{ bytes, lines int64 }

func (s *textSize) Write(text []byte) (int, error) {
	s.bytes += int64(len(text))
	s.lines += int64(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
}

// readText returns all the text, because it may have to be parsed twice. It refuses one that there is no room to parse.
func readText(in io.Reader, budget run.Budget) (string, error) {
	const (
		mostBytes = 2 << 30 // far more than the solver could finish
		lineBytes = 200     // parsed: two entries in a list that grows by copying, and a name in a map
		copies    = 3       // a text that grows is held in its old place and in its larger new one
	)
	content, release, err := stream.Unpack(bufio.NewReader(in))
	if err != nil {
		return "", err
	}
	defer release()
	var size textSize
	measured := io.TeeReader(io.LimitReader(stream.Text(content), mostBytes), &size)
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(measured, budget.Bytes()/copies)); err != nil {
		return "", err
	}
	if _, err := io.Copy(io.Discard, measured); err != nil { // so that a refusal can say what all of it needs
		return "", err
	}
	if size.bytes == mostBytes {
		return "", &run.DataError{Problem: "the file is larger than the limit of 2 GB"}
	}
	need := max(copies*size.bytes, size.bytes+lineBytes*size.lines)
	return text.String(), budget.Reserve(float64(need), "reading the program", "")
}

// fixedSpans is where the fields of fixed MPS lie. The last, empty one makes the rest of the card a gap.
var fixedSpans = [][2]int{{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}, {72, 72}}

// fixedFields returns those that are not blank, or nothing if there is text between them.
func fixedFields(line string) (fields []string) {
	end := 0
	for _, span := range fixedSpans {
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
	kinds         []byte            // of the constraints: E, L or G
	sides, ranges []float64         // a range is NaN unless given
	lowered       map[int]bool      // the variables whose lower bound was given
	sets          map[string]string // by section, the one set of values
	quadratic     map[[2]int]bool   // the places in P that were given
}

func parseMPS(text string, split func(string) []string) (*Program, *run.DataError) {
	p := &mpsParser{
		rows:      map[string]int{},
		columns:   map[string]int{},
		lowered:   map[int]bool{},
		sets:      map[string]string{},
		quadratic: map[[2]int]bool{},
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.TrimSpace(line) == "" || line[0] == '*' {
			continue
		}
		if !p.heading(line) {
			if err := p.record(split(strings.TrimRight(line, "\r\n"))); err != nil {
				return nil, &run.DataError{Line: number, Problem: err.Error()}
			}
		}
		if p.section != "ENDATA" {
			continue
		}
		if len(p.Linear) == 0 {
			return nil, &run.DataError{Line: number, Problem: "the program has no variables"}
		}
		return p.finish(), nil
	}
	return nil, &run.DataError{Line: number, Problem: "the file ends without ENDATA, so it may be cut short"}
}

// finish returns the program, which keeps neither the parser nor the text alive.
func (p *mpsParser) finish() *Program {
	program := p.Program
	for i, kind := range p.kinds {
		program.Rows = append(program.Rows, rowInterval(kind, p.sides[i], p.ranges[i]))
	}
	for _, names := range [][]string{program.Variables, program.Constraints} {
		joined := strings.Clone(strings.Join(names, ""))
		for i, name := range names {
			names[i], joined = joined[:len(name)], joined[len(name):]
		}
	}
	return &program
}

// rowInterval returns the interval of a kind of row with that right-hand side and range.
func rowInterval(kind byte, side, span float64) Interval {
	in := Interval{Lower: side, Upper: side}
	if math.IsNaN(span) {
		if kind == 'E' {
			return in
		}
		span = math.Inf(1)
	}
	above := kind == 'G' || kind == 'E' && span > 0
	switch {
	case math.IsInf(span, 0) && above:
		in.Upper = math.Inf(1)
	case math.IsInf(span, 0):
		in.Lower = math.Inf(-1)
	case above:
		in.Upper += math.Abs(span)
	default:
		in.Lower -= math.Abs(span)
	}
	return in
}

// sureSections are headings even with a word after them, or where the objective's sense could stand.
var sureSections = []string{"ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA", "QSECTION", "QCMATRIX"}

// heading reports whether the line starts a section. Free MPS need not indent its records.
func (p *mpsParser) heading(line string) bool {
	if line[0] == ' ' || line[0] == '\t' {
		return false
	}
	fields := strings.Fields(strings.ToUpper(line))
	name := fields[0]
	switch {
	case name == "OBJSENSE" && len(fields) == 2:
		p.Maximize = strings.HasPrefix(fields[1], "MAX")
	case name == "NAME" && p.section == "":
	case len(fields) == 1 && p.section != "OBJSENSE":
	case len(fields) <= 2 && slices.Contains(sureSections, name):
	default:
		return false
	}
	p.section = name
	if name == "QSECTION" && len(fields) > 1 && p.rows[strings.Fields(line)[1]] != objectiveRow {
		p.section = "QCMATRIX"
	}
	return true
}
