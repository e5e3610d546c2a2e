package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// FormatNumber writes a number with the fewest digits that read back the same.
func FormatNumber(v float64) string { return string(AppendNumber(nil, v)) }

// AppendNumber appends the text of [FormatNumber].
func AppendNumber(dst []byte, v float64) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-5 || size >= 1e17) {
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainDecimal reads an optional minus and up to 15 digits, with or without a decimal mark, from text[at:].
// The digits and the power of ten are then both exact, so their quotient is rounded as strconv rounds.
// It returns where it stopped, and false if there was no such number.
func plainDecimal(text []byte, at int, mark byte) (value float64, end int, ok bool) {
	var negative, digits uint64
	if at < len(text) {
		negative = uint64((int64(text[at]^'-') - 1) >> 63 & 1) // without a branch: signs are unpredictable
	}
	start := at + int(negative)
	end = start
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		digits = digits*10 + uint64(text[end]-'0')
	}
	count, places := end-start, 0
	if end < len(text) && text[end] == mark {
		end++
		point := end
		for ; end < len(text) && text[end]-'0' <= 9; end++ {
			digits = digits*10 + uint64(text[end]-'0')
		}
		places = end - point
	}
	if uint(count+places-1) >= 15 {
		return 0, end, false
	}
	return math.Float64frombits(math.Float64bits(float64(int64(digits))/powersOfTen[places&15]) | negative<<63), end, true
}

var (
	ornaments = strings.NewReplacer("$", "", "€", "", "£", "", "¥", "", "₹", "", "−", "-", "\u00a0", " ", "\u202f", " ", "’", "'")
	// Groups are of three digits, or of two before the last as in India.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(([, ']\d{3})+|(,\d\d)+,\d{3})(\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?$`),
	}
	groupMarks = map[byte]*strings.Replacer{
		'.': strings.NewReplacer(",", "", " ", "", "'", ""),
		',': strings.NewReplacer(".", "", " ", "", "'", ""),
	}
)

// ParseNumber reads a number as a spreadsheet shows it, given the decimal mark: it may have separators between
// thousands, a currency sign, a percent sign, or brackets for a minus.
func ParseNumber(text string, mark byte) (float64, bool) {
	if v, ok := bareNumber(text, mark); ok || !strings.ContainsAny(text, "0123456789") {
		return v, ok
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r == '$' || r >= utf8.RuneSelf }) { // the only ornament in ASCII is $
		text = ornaments.Replace(text)
	}
	text = strings.TrimSpace(text)
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text = "-" + strings.TrimSpace(text[1:len(text)-1])
	}
	exponent := ""
	if before, percent := strings.CutSuffix(text, "%"); percent {
		text, exponent = strings.TrimSpace(before), "e-2"
	}
	if grouped[mark].MatchString(text) {
		text = groupMarks[mark].Replace(text)
	}
	return bareNumber(text+exponent, mark)
}

func bareNumber(text string, mark byte) (float64, bool) {
	// strconv also takes Go's hexadecimal numbers, which in a table are codes. Looking first spares its error, too.
	for _, c := range []byte(text) {
		if c-'0' > 9 && c != mark && c != '-' && c != '+' && c|0x20 != 'e' {
			return specialNumber(text)
		}
	}
	if mark == ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

func specialNumber(text string) (float64, bool) {
	switch name := strings.TrimLeft(text, "+-"); {
	case strings.EqualFold(name, "nan"):
		return math.NaN(), true
	case strings.EqualFold(name, "inf"), strings.EqualFold(name, "infinity"):
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil
	}
	return 0, false
}

// MeansMissing reports whether text marks a missing cell in a column of that kind.
func MeansMissing(text string, kind Kind) bool {
	if len(text) > 4 {
		return false
	}
	for _, mark := range [...]string{"", "na", "n/a", "#n/a", "<na>", "null", `\n`} {
		if strings.EqualFold(text, mark) {
			return true
		}
	}
	if kind == Category { // where the others can be real values
		return strings.EqualFold(text, "nan")
	}
	return text == "?" || text == "-" || text == "." || text == "–" || text == "—" || strings.EqualFold(text, "none") || strings.EqualFold(text, "nat")
}
