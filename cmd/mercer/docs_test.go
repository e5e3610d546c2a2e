package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

// docsFolder returns a new folder with the files that the docs imagine.
func docsFolder(t *testing.T) string {
	rows := []byte("id,time,user,price\n")
	for i := range 300 {
		rows = fmt.Appendf(rows, "%d,%d,u%d,%d\n", i, i, i*i%7, i*i%11)
	}
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")))
	testkit.Must(t, os.Mkdir(filepath.Join(folder, "sales"), 0o700))
	for _, name := range []string{"last-week", "today", "requests", "monday", "tuesday", "sales/1", "sales/2"} {
		testkit.Must(t, os.WriteFile(filepath.Join(folder, name+".csv"), rows, 0o600))
	}

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(rows)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	testkit.Must(t, os.WriteFile(filepath.Join(folder, "access.log.gz"), packed.Bytes(), 0o600))
	return folder
}

// TestCommandsInTheDocs runs every sh block.
func TestCommandsInTheDocs(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits the README's model")
	}
	shellBlock := regexp.MustCompile("(?s)```sh\n(.*?)```")
	goCommand := regexp.MustCompile(`(?m)^go .*$`)
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		folder := docsFolder(t)
		text, err := os.ReadFile(page)
		testkit.Must(t, err)
		for _, block := range shellBlock.FindAllSubmatch(text, -1) {
			script := strings.ReplaceAll(string(block[1]), " -f ", " ") // tail -f would never end
			script = goCommand.ReplaceAllString(script, "")
			shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
			shell.Dir = folder
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%s: %s%v\n%s", page, script, err, output)
			}
		}
	}
}
