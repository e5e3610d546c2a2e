package compare_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// save writes each text to a file, and returns their paths.
func save(t *testing.T, texts ...string) (paths []string) {
	folder := t.TempDir()
	for i, text := range texts {
		path := filepath.Join(folder, fmt.Sprint(i, ".csv"))
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		paths = append(paths, path)
	}
	return paths
}

// withUsers writes mixed rows that each belong to a user. Every user has rows in every file.
func withUsers(rng *rand.Rand, rows int, moved bool) string {
	var text strings.Builder
	text.WriteString("user," + header)
	for line := range strings.Lines(mixed(rng, rows, moved)) {
		fmt.Fprintf(&text, "%d,%s", 1000+rng.IntN(700), line)
	}
	return text.String()
}

// A route is a way to compare some files, of which the last is B.
type route func(t *testing.T, s compare.Tables, paths []string) (*compare.Result, error)

var routes = map[string]route{"memory": inMemory, "files": byFiles, "plan": byPlan}

func inMemory(t *testing.T, s compare.Tables, paths []string) (*compare.Result, error) {
	var tables []*table.Table
	for _, path := range paths {
		read, err := table.Reader{}.Open(t.Context(), path)
		testkit.Must(t, err)
		tables = append(tables, read)
	}
	last := len(tables) - 1
	a, err := table.Concat(tables[0], tables[1:last]...)
	testkit.Must(t, err)
	return s.Run(t.Context(), a, tables[last])
}

func byFiles(t *testing.T, s compare.Tables, paths []string) (*compare.Result, error) {
	return s.RunFrom(t.Context(), &shard.Files{Paths: paths}, len(paths)-1)
}

func byPlan(t *testing.T, s compare.Tables, paths []string) (*compare.Result, error) {
	plan := shard.NewPlan(paths, nil)
	for {
		r, err := s.RunFrom(t.Context(), plan, len(paths)-1)
		if !errors.Is(err, shard.ErrPending) {
			return r, err
		}
		var parts []string
		for i, path := range paths {
			content, err := os.ReadFile(path)
			testkit.Must(t, err)
			part, err := plan.Map(t.Context(), i, bytes.NewReader(content), table.Reader{})
			if err != nil {
				return nil, err
			}
			var saved strings.Builder
			testkit.Must(t, part.Save(&saved))
			parts = append(parts, saved.String())
		}
		all, err := plan.Merge(save(t, parts...)...)
		if err != nil {
			return nil, err
		}
		testkit.Must(t, plan.Advance(all))
	}
}

// decoded returns a value as its JSON reads back.
func decoded(t *testing.T, value any) (tree any) {
	text, err := json.Marshal(value)
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &tree))
	return tree
}

// leaves lists what a JSON tree holds, by path.
func leaves(path string, tree any, found map[string]any) map[string]any {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			leaves(path+"."+key, value, found)
		}
	case []any:
		for i, value := range tree {
			leaves(fmt.Sprint(path, ".", i), value, found)
		}
	default:
		found[path] = tree
	}
	return found
}

// sameResult compares two results in full. With a tolerance, it leaves out the kernels' names, which spell out γ.
func sameResult(t *testing.T, got, want *compare.Result, tolerance float64) {
	t.Helper()
	gotLeaves := leaves("", decoded(t, got), map[string]any{})
	wantLeaves := leaves("", decoded(t, want), map[string]any{})
	if len(gotLeaves) != len(wantLeaves) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for path, w := range wantLeaves {
		g := gotLeaves[path]
		x, _ := g.(float64)
		y, number := w.(float64)
		near := number && math.Abs(x-y) <= tolerance || tolerance > 0 && strings.HasSuffix(path, ".kernel")
		if g != w && !near {
			t.Errorf("%s is %v, not %v", path, g, w)
		}
	}
}

func TestEverySourceGivesOneResult(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	files := func(rows int) []string {
		return save(t, withUsers(rng, rows, false), withUsers(rng, rows, false), withUsers(rng, rows, true))
	}
	const manyRows = 22_000
	few := files(500)
	many := files(manyRows)
	groups := make([]int, 3*manyRows)
	for i := range groups {
		groups[i] = i / 7
	}
	small := run.Budget{Memory: 15 << 19} // does not hold the many rows
	for _, c := range []struct {
		name    string
		paths   []string
		test    compare.Test
		group   string
		method  compare.Method
		sampled bool
	}{
		{name: "all pairs", paths: few, method: compare.AllPairs},
		{name: "exact groups", paths: few, test: compare.Test{Exact: true}, group: "user", method: compare.AllPairs},
		{name: "features", paths: few, test: compare.Test{Budget: small}, method: compare.Fourier},
		{name: "a sample", paths: many, test: compare.Test{Budget: small}, method: compare.Fourier, sampled: true},
		{
			name: "a column of groups", paths: many, test: compare.Test{Budget: small}, group: "user",
			method: compare.Fourier, sampled: true,
		},
		{
			name: "a list of groups", paths: many, test: compare.Test{Kernel: unit, Groups: groups, Budget: small},
			method: compare.Fourier, sampled: true,
		},
		{
			name: "no features", paths: many, test: compare.Test{Kernel: kernel.Linear{}, Budget: small},
			method: compare.Subsample, sampled: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := compare.Tables{Test: c.test, Group: c.group, Drop: []string{"user"}}
			s.Permutations = 49
			want, err := inMemory(t, s, c.paths)
			testkit.Must(t, err)
			sampled := want.Warnings.Has(run.SampledColumns)
			if want.Method != c.method || sampled != c.sampled || !want.Reject || !want.Columns[1].Reject {
				t.Errorf("in memory: %+v", want)
			}
			tolerance := 0.0
			if sampled { // the sums are cut where the shards are
				tolerance = 1e-10
			}
			s.Budget.Threads = 1
			for _, compareBy := range []route{byFiles, byPlan} {
				got, err := compareBy(t, s, c.paths)
				testkit.Must(t, err)
				sameResult(t, got, want, tolerance)
			}
		})
	}
}

func TestAStreamPermutesWholeGroups(t *testing.T) {
	// Five users on each side differ only as users do. Their rows are far from independent.
	var texts [2]strings.Builder
	for side := range texts {
		texts[side].WriteString("user,x\n")
		for i := range 20_000 {
			fmt.Fprintf(&texts[side], "u%d,%d\n", i%5+5*side, i%5+side)
		}
	}
	paths := save(t, texts[0].String(), texts[1].String())
	s := compare.Tables{Test: compare.Test{Kernel: unit, Budget: run.Budget{Memory: 1 << 20}}, Group: "user"}
	r, err := byFiles(t, s, paths)
	testkit.Must(t, err)
	if !r.Warnings.Has(run.SampledColumns) || !r.Enumerated || r.Permutations != 251 || r.PValue < 0.5 {
		t.Errorf("%+v", r)
	}
}

func TestEverySourceRefusesAlike(t *testing.T) {
	rows := strings.Repeat("1,2\n3,4\n", 20)
	for name, compareBy := range routes {
		t.Run(name, func(t *testing.T) {
			try := func(s compare.Tables, b string) error {
				_, err := compareBy(t, s, save(t, "x,the y\n"+rows, b))
				return err
			}
			wider := "x,note,The_Y\n1,a,2\n3,b,4\n"
			testkit.Must(t, try(compare.Tables{Drop: []string{"note"}}, wider))
			testkit.Fails[*run.DataError](t, try(compare.Tables{}, wider), "the other table has it")
			testkit.Fails[*run.DataError](t, try(compare.Tables{Drop: []string{"note", "z"}}, wider), `no column "z"`)
			testkit.Fails[*run.DataError](t, try(compare.Tables{}, "x,the y\n1,2\n1e999,4\n"), "1.csv, line 3")
			testkit.Fails[*run.DataError](t, try(compare.Tables{Group: "x"}, "x,the y\n1,2\n,4\n"), "group is missing")
			exact := compare.Tables{Test: compare.Test{Exact: true, Budget: run.Budget{Memory: 1 << 20}}}
			testkit.Fails[*run.MemoryError](t, try(exact, "x,the y\n"+strings.Repeat(rows, 500)), "without exact")
		})
	}
}

func TestAnEmptyListIsNotNull(t *testing.T) {
	paths := save(t, "x\n1\n2\n3\n4\n5\n", "x\n1\n2\n3\n4\n5\n")
	results := []any{compare.Watched{}}
	for _, s := range []compare.Tables{{}, {Test: compare.Test{NoExplain: true}}} {
		for _, compareBy := range routes {
			r, err := compareBy(t, s, paths)
			testkit.Must(t, err)
			results = append(results, r)
		}
	}
	for _, result := range results {
		for path, value := range leaves("", decoded(t, result), map[string]any{}) {
			if value == nil {
				t.Errorf("%s is null in %+v", path, result)
			}
		}
	}
}
