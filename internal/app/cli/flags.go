package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mercer-go/mercer/bound"
)

// A flagValue is a flag with its own parser.
type flagValue struct {
	kind string
	set  func(text string) error
}

func (f flagValue) Set(text string) error { return f.set(text) }
func (f flagValue) Type() string          { return f.kind }
func (flagValue) String() string          { return "" }

func parsed[T any](dst *T, kind string, parse func(string) (T, error)) pflag.Value {
	return flagValue{kind, func(text string) (err error) {
		*dst, err = parse(text)
		return err
	}}
}

// optional leaves dst nil unless the flag is given.
func optional[T any](dst **T, kind string, parse func(string) (T, error)) pflag.Value {
	return parsed(dst, kind, func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	})
}

// tunable is optional, and takes "auto" for nil.
func tunable[T any](dst **T, kind string, parse func(string) (T, error)) pflag.Value {
	given := optional(dst, kind, parse)
	return flagValue{kind, func(text string) error {
		if strings.EqualFold(text, "auto") {
			*dst = nil
			return nil
		}
		return given.Set(text)
	}}
}

// word is a name in any letter case.
func word[T ~string](dst *T) pflag.Value {
	return flagValue{"name", func(text string) error {
		*dst = T(strings.ToLower(text))
		return nil
	}}
}

func parseFloat(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("expected a number")
	}
	return v, nil
}

func parseFraction(text string) (float64, error) {
	v, err := parseFloat(text)
	if err != nil || !(v > 0 && v < 1) {
		return 0, errors.New("expected a number between 0 and 1")
	}
	return v, nil
}

func parseInt(text string) (int, error) {
	v, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("expected a whole number")
	}
	return v, nil
}

func parseCount(text string) (int, error) {
	v, err := strconv.Atoi(text)
	if err != nil || v < 1 {
		return 0, errors.New("expected a whole number above 0")
	}
	return v, nil
}

func parsePair(text string) (pair [2]float64, err error) {
	first, second, _ := strings.Cut(text, ",")
	for i, part := range []string{first, second} {
		if pair[i], err = parseFloat(strings.TrimSpace(part)); err != nil {
			return pair, errors.New("expected two numbers with a comma between them")
		}
	}
	return pair, nil
}

func parseRange(text string) (bound.Range, error) {
	pair, err := parsePair(text)
	return bound.Range{Lower: pair[0], Upper: pair[1]}, err
}

func parseSize(text string) (int64, error) {
	const largest = 1 << 62 // which leaves room to add to it
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > largest {
		return 0, errors.New("expected a size such as 512MB or 4GiB")
	}
	return int64(size), nil
}

// parseDuration takes a bare number as seconds.
func parseDuration(text string) (time.Duration, error) {
	if _, err := parseFloat(text); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("expected a time such as 30s or 5m")
	}
	return duration, nil
}

func parseMark(text string) (rune, error) {
	if text != "." && text != "," {
		return 0, errors.New(`expected "." or ","`)
	}
	return rune(text[0]), nil
}

// either parses one of two words, as true and false.
func either(yes, no string) func(string) (bool, error) {
	return func(text string) (bool, error) {
		if !strings.EqualFold(text, yes) && !strings.EqualFold(text, no) {
			return false, errors.New("expected " + yes + " or " + no)
		}
		return strings.EqualFold(text, yes), nil
	}
}
