package shard_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// surveyed returns a plan whose survey is pending, and the paths of its shards' parts.
func surveyed(t testing.TB, texts ...string) (plan *shard.Plan, paths []string) {
	plan = shard.NewPlan(texts, nil)
	if _, err := survey.Take(testkit.Team(t, 0), plan, nil, nil); !errors.Is(err, shard.ErrPending) {
		t.Fatal(err)
	}
	for i, text := range texts {
		part, err := plan.Map(t.Context(), i, strings.NewReader(text), table.Reader{})
		testkit.Must(t, err)
		var saved bytes.Buffer
		paths = append(paths, filepath.Join(t.TempDir(), "part"))
		testkit.Must(t, errors.Join(part.Save(&saved), os.WriteFile(paths[i], saved.Bytes(), 0o600)))
	}
	return plan, paths
}

func TestShardsMustAgree(t *testing.T) {
	for other, problem := range map[string]string{
		"x,y\na,1\n":     "list it under categories",
		"x\n1\n":         "later rows do not",
		"x,y,z\n1,2,3\n": "earlier rows do not",
	} {
		plan, paths := surveyed(t, "x,y\n1,2\n", other)
		_, err := plan.Merge(paths...)
		testkit.Fails[*run.DataError](t, err, problem)
	}
}

func FuzzFiles(f *testing.F) {
	plan, paths := surveyed(f, "x,y\n1,a\n", "x,y\n2,b\n")
	var saved bytes.Buffer
	part, err := os.ReadFile(paths[0])
	testkit.Must(f, errors.Join(err, plan.Save(&saved)))
	f.Add(saved.Bytes(), part)
	f.Fuzz(func(t *testing.T, planFile, part []byte) {
		path := filepath.Join(t.TempDir(), "part")
		testkit.Must(t, os.WriteFile(path, testkit.Reseal(part), 0o600))
		plan, err := shard.LoadPlan(bytes.NewReader(testkit.Reseal(planFile)))
		if err != nil {
			return
		}
		_, _ = plan.Map(t.Context(), 0, strings.NewReader("x,y\n1,a\n"), table.Reader{})
		if all, err := plan.Merge(path, paths[1]); err == nil && plan.Advance(all) == nil {
			_, _ = survey.Take(testkit.Team(t, 0), plan, nil, nil)
		}
	})
}

func TestAPlanRefusesARunThatAsksForAnotherPass(t *testing.T) {
	plan, paths := surveyed(t, "x,y\n1,2\n")
	all, err := plan.Merge(paths...)
	testkit.Must(t, err)
	testkit.Must(t, plan.Advance(all))
	_, err = survey.Take(testkit.Team(t, 0), plan, []string{"x"}, nil)
	testkit.Fails[*run.DataError](t, err, "not the pass that this run needs")
}

func ExampleFiles() {
	files := &shard.Files{Paths: []string{"../examples/diamonds.csv", "../examples/diamonds.csv"}}
	settings := mercer.Settings{Target: "price", Columns: []string{"carat"}, Method: mercer.OLS}
	model, err := settings.FitFrom(context.Background(), files)
	if err != nil {
		panic(err)
	}
	fmt.Println(files.Rows(), model.Summary().Rows)
	// Output: [10000 10000] 20000
}
