package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/shard"
)

// A planning is an ordinary command that runs on a plan, in place of its files.
type planning struct {
	*shard.Plan
	command []string
	parts   []int // by file argument: how many shards it stands for
}

// source makes the plan on the first run. A folder stands for its files.
func (p *planning) source(paths []string) (shard.Source, error) {
	if p.Plan != nil {
		return p.Plan, nil
	}
	if p.parts != nil && len(p.parts) != len(paths) {
		return nil, check.Refuse("parts", fmt.Sprintf("%d count(s), one for each file of the command", len(paths)), p.parts)
	}
	var shards []string
	for i, path := range paths {
		names, err := shardsOf(path, p.parts, i)
		if err != nil {
			return nil, err
		}
		shards = append(shards, names...)
		if i == 0 {
			p.command = append([]string{strconv.Itoa(len(names))}, p.command...)
		}
	}
	p.Plan = shard.NewPlan(shards, p.command)
	return p.Plan, nil
}

// first returns how many shards the first file stood for. It is kept before the command's words.
func (p *planning) first() int {
	count, _ := strconv.Atoi(p.Command()[0]) // compare refuses a 0
	return count
}

func shardsOf(path string, parts []int, index int) (names []string, err error) {
	if parts != nil {
		for part := range parts[index] {
			names = append(names, fmt.Sprintf("%s#%d", path, part))
		}
		return names, check.Positive("parts", float64(parts[index]))
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		isMarker := strings.ContainsAny(entry.Name()[:1], "._") // as Spark and Hadoop name what is not data
		if !entry.IsDir() && !isMarker {
			names = append(names, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && names == nil {
		err = fmt.Errorf("the folder %s has no files", path)
	}
	return names, err
}
