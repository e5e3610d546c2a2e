package parquet

import (
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mercer-go/mercer/table"
)

const day = 24 * time.Hour

// converter returns the kind of a column of that type and, unless it is a category, what turns a value into a cell.
func converter(t parquet.Type, verbatim bool) (table.Kind, func(parquet.Value) float64) {
	var annotation format.LogicalTypeValue
	if logical := t.LogicalType(); logical != nil {
		annotation = logical.Value
	}
	unsigned := false
	switch annotation := annotation.(type) {
	case *format.DateType:
		return table.Date, signedNumber
	case *format.TimestampType:
		return table.Date, dividedBy(float64(day / tick(annotation.Unit)))
	case *format.DecimalType:
		return table.Number, dividedBy(math.Pow10(int(annotation.Scale)))
	case *format.IntType:
		unsigned = !annotation.IsSigned
	}
	switch kind := t.Kind(); {
	case kind == parquet.Int96:
		return table.Date, int96Days
	case kind == parquet.Boolean, kind == parquet.ByteArray, kind == parquet.FixedLenByteArray:
		return table.Category, nil
	case kind == parquet.Int64 && verbatim: // a float64 would not keep every digit
		return table.Category, nil
	case unsigned:
		return table.Number, unsignedNumber
	}
	return table.Number, signedNumber
}

func tick(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return time.Millisecond
}

func dividedBy(scale float64) func(parquet.Value) float64 {
	return func(v parquet.Value) float64 { return signedNumber(v) / scale }
}

// int96Days reads the older form of a timestamp: the nanoseconds of the day, and then the Julian day.
func int96Days(v parquet.Value) float64 {
	const julian1970 = 2440588
	words := v.Int96()
	nanoseconds := float64(words[1])*(1<<32) + float64(words[0])
	return float64(words[2]) - julian1970 + nanoseconds/float64(day)
}

func unsignedNumber(v parquet.Value) float64 {
	if v.Kind() == parquet.Int32 {
		return float64(v.Uint32())
	}
	return float64(v.Uint64())
}

func signedNumber(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Double:
		return v.Double()
	case parquet.Float:
		return float64(v.Float())
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	return twosComplement(v.ByteArray())
}

// twosComplement reads the big-endian digits of a long decimal.
func twosComplement(digits []byte) float64 {
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && int8(digits[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	f, _ := n.Float64()
	return f
}
