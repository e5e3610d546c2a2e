package feature_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/table"
)

func ExampleEncoder() {
	ctx := context.Background()
	t, err := table.Reader{}.Read(ctx, strings.NewReader("size,colour\n1,red\n3,blue\n"), "rows")
	if err != nil {
		panic(err)
	}
	encoding, err := feature.Encoder{}.Fit(ctx, t, []int{0, 1})
	if err != nil {
		panic(err)
	}
	row := make([]float64, encoding.Width())
	err = encoding.ApplyRow(row, map[string]any{"size": 4, "colour": "red"})
	fmt.Println(encoding.Names(), row, err)
	// Output: [size colour=blue colour=red] [2 0 1] <nil>
}
