package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

// TestCommandsInTheDocs runs every sh block, in a folder with the files that the docs imagine.
func TestCommandsInTheDocs(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits the README's model")
	}
	rows := "id,time,user,price\n"
	for i := range 300 {
		rows += fmt.Sprintf("%d,%d,u%d,%d\n", i, i, i*i%7, i*i%11)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(rows))
	testkit.Must(t, errors.Join(err, w.Close()))
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		folder := t.TempDir()
		testkit.Must(t, errors.Join(os.CopyFS(folder+"/examples", os.DirFS("../../examples")), os.Mkdir(folder+"/sales", 0o700), os.WriteFile(folder+"/access.log.gz", packed.Bytes(), 0o600)))
		for _, name := range strings.Fields("last-week.csv today.csv requests.csv monday.csv tuesday.csv sales/1.csv sales/2.csv") {
			testkit.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(rows), 0o600))
		}
		text, err := os.ReadFile(page)
		testkit.Must(t, err)
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1) {
			script := regexp.MustCompile(`(?m)^go .*$`).ReplaceAllString(strings.ReplaceAll(string(block[1]), " -f ", " "), "")
			shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
			shell.Dir = folder
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%s: %s%v\n%s", page, script, err, output)
			}
		}
	}
}
