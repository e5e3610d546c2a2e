package archive

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// WriteFile replaces the file at path with what write produces, by a temporary file and a rename, so that a
// failure leaves the old one whole. It writes through a link, and straight to a pipe or a device.
func WriteFile(path string, write func(io.Writer) error) error {
	var written pieces
	if err := write(&written); err != nil {
		return err
	}
	content := bytes.Join(written, nil)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	err = maybe.WriteFile(target, content, 0o666)
	if failure, ok := errors.AsType[*fs.PathError](err); ok { // it names the temporary file
		return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	return err
}

// pieces collects writes without moving the earlier ones, as a growing buffer would.
type pieces [][]byte

func (p *pieces) Write(next []byte) (int, error) {
	*p = append(*p, bytes.Clone(next))
	return len(next), nil
}
