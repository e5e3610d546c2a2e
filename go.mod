module github.com/mercer-go/mercer

go 1.26.0

require (
	golang.org/x/sys v0.51.0
	gonum.org/v1/gonum v0.18.0
)
