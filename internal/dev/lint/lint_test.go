package main

import (
	"strings"
	"testing"
)

func expect(t *testing.T, path, source, want string) {
	t.Helper()
	findings, err := lint(path, "package p\n"+source)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(findings, "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%s gave %q, want %q", source, got, want)
	}
}

func TestStatements(t *testing.T) {
	for body, want := range map[string]string{
		"if err := f(); err != nil {}":             "",
		"if x, err = f(); err != nil {}":           "",
		"if keep = true; penalized {}":             "does not test",
		"if f(); ready {}":                         "line of its own",
		"if a, b := 1, 2; a < b {}":                "line of its own",
		"switch task = f(); { case other: }":       "does not test",
		"a, b = b, a":                              "",
		"n, m := float64(rows), len(x)":            "",
		"a, b := f(), g()":                         "several things",
		"name := map[bool]string{true: s}[yes]":    "map[bool]",
		"return cmp.Or(write(a), write(b))":        "every call",
		"return cmp.Or(err, check.Positive(n, v))": "",
		"if gap < 0.3*size {}":                     "threshold 0.3",
		"floor := 1e-9 * size":                     "threshold 1e-9",
		"const floor = 1e-9":                       "",
	} {
		expect(t, "krr/f.go", "func f() error {"+body+"}", want)
	}
}

func TestLayers(t *testing.T) {
	const dense = `import "` + module + `/internal/compute/dense"` + "\n"
	expect(t, "krr/f.go", dense, "")
	expect(t, "run/f.go", dense, "points up")
	expect(t, "internal/solver/glm/f.go", `import "`+module+`/table"`, "points up")
	expect(t, "krr/f.go", `import "`+module+`"`, "points up")
	expect(t, "elsewhere/f.go", "", "no layer")

	expect(t, "krr/f.go", dense+"type T struct{ x dense.Mat }\nfunc f(dense.Mat) {}", "")
	expect(t, "krr/f.go", dense+"type T struct{ X []dense.Mat }", "public signature")
	expect(t, "krr/f.go", dense+"func (t *T) F(x dense.Mat) {}", "public signature")
}
