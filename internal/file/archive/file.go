package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// WriteFile replaces the file at path with what write produces, by a temporary file and a rename, so that a
// failure leaves the old one whole. It writes through a link, and to a pipe or a device only once write has succeeded.
func WriteFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return overwrite(path, write)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	var own error // of write, and not of the file
	err = replace(target, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 1<<16)
		own = write(buffered)
		if err := buffered.Flush(); err != nil {
			own = nil
			return err
		}
		return own
	})
	if failure, ok := errors.AsType[*fs.PathError](err); ok && own == nil { // it names the temporary file
		return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	return err
}

func overwrite(path string, write func(io.Writer) error) error {
	return Spool(write, func(content io.Reader) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return cmp.Or(err, file.Close())
	})
}

// Spool passes use all that write produced, unless that failed. More than a few megabytes wait in a temporary file.
func Spool(write func(io.Writer) error, use func(content io.Reader) error) error {
	s := &spool{}
	defer func() {
		if s.file != nil {
			_, _ = s.file.Close(), os.Remove(s.file.Name()) // it is scratch
		}
	}()
	if err := write(s); err != nil {
		return err
	}
	if s.file == nil {
		return use(&s.held)
	}
	return use(io.MultiReader(io.NewSectionReader(s.file, 0, math.MaxInt64), &s.held))
}

type spool struct {
	held bytes.Buffer
	file *os.File
}

func (s *spool) Write(next []byte) (n int, err error) {
	if s.held.Len() > 4<<20 && s.file == nil {
		if s.file, err = os.CreateTemp("", "mercer-"); err == nil {
			_ = os.Remove(s.file.Name()) // where an open file can go, it then cannot outlive a kill
		}
	}
	if s.held.Len() > 4<<20 && err == nil {
		_, err = s.held.WriteTo(s.file)
	}
	if err != nil {
		return 0, err
	}
	return s.held.Write(next)
}
