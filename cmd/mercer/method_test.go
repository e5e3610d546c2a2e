package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

// buildWithDocumentedMethod builds the program with the file that docs/architecture.md shows, and its one line.
func buildWithDocumentedMethod(t *testing.T) (program string) {
	page, err := os.ReadFile("../../docs/architecture.md")
	testkit.Must(t, err)
	methods, err := filepath.Abs("../../internal/fit/method")
	testkit.Must(t, err)
	list, err := os.ReadFile(methods + "/method.go")
	testkit.Must(t, err)

	folder := t.TempDir()
	write := func(name string, content []byte) string {
		testkit.Must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		return filepath.Join(folder, name)
	}
	example := regexp.MustCompile("(?s)```go\n(package method.*?)```").FindSubmatch(page)[1]
	list = bytes.Replace(list, []byte("All = []Method{"), []byte("All = []Method{shrunk{},"), 1)
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{
		filepath.Join(methods, "shrunk.go"): write("shrunk.go", example),
		filepath.Join(methods, "method.go"): write("method.go", list),
	}})
	testkit.Must(t, err)
	program = filepath.Join(folder, "mercer.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", write("overlay.json", overlay), "-o", program)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func TestAMethodIsOneFileAndOneLine(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	program := buildWithDocumentedMethod(t)
	run := func(command string) string {
		output, _ := exec.CommandContext(t.Context(), program, strings.Fields(command)...).CombinedOutput()
		return string(output)
	}
	const fit = "fit ../../examples/diamonds.csv --target price --json --method "
	var shrunk, ridge struct{ Coefficients []map[string]any }
	testkit.Must(t, json.Unmarshal([]byte(run(fit+"shrunk --strength 0.5")), &shrunk))
	testkit.Must(t, json.Unmarshal([]byte(run(fit+"ridge --lambda 5000")), &ridge))
	if len(shrunk.Coefficients) == 0 || !reflect.DeepEqual(shrunk, ridge) {
		t.Errorf("got %v, want %v", shrunk, ridge)
	}
	for command, want := range map[string]string{
		"fit --help":                 "the penalty for each row",
		fit + "shrunk --strength -1": "strength must be",
		fit + "ridge --strength 1":   "it needs shrunk",
	} {
		if output := run(command); !strings.Contains(output, want) {
			t.Errorf("%s printed %.300q", command, output)
		}
	}
}
