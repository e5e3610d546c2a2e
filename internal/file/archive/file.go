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
	const bufferBytes = 1 << 16 // enough to be worth a system call
	var own error               // of write, and not of the file
	err = replace(target, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, bufferBytes)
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
		errClose := file.Close()
		return cmp.Or(err, errClose)
	})
}

// Scratch returns an empty temporary file, and the function that closes and removes it.
func Scratch() (file *os.File, remove func(), err error) {
	if file, err = os.CreateTemp("", "mercer-"); err != nil {
		return nil, nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go, it then cannot outlive a kill
	remove = func() {
		_ = file.Close() // nothing in it is wanted
		_ = os.Remove(file.Name())
	}
	return file, remove, nil
}

// Spool passes use all that write produced, unless that failed. More than a few megabytes wait in a temporary file.
func Spool(write func(io.Writer) error, use func(content io.Reader) error) error {
	s := &spool{}
	defer s.close()
	if err := write(s); err != nil {
		return err
	}
	if s.file == nil {
		return use(&s.held)
	}
	return use(io.MultiReader(io.NewSectionReader(s.file, 0, math.MaxInt64), &s.held))
}

// spoolBytes is what a spool holds in memory: enough for most output, and little of any budget.
const spoolBytes = 4 << 20

// A spool holds its last bytes in memory, and any before them in a file.
type spool struct {
	held   bytes.Buffer
	file   *os.File
	remove func()
}

func (s *spool) Write(next []byte) (int, error) {
	if s.held.Len() > spoolBytes {
		if err := s.spill(); err != nil {
			return 0, err
		}
	}
	return s.held.Write(next)
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, s.remove, err = Scratch(); err != nil {
			return err
		}
	}
	_, err = s.held.WriteTo(s.file)
	return err
}

func (s *spool) close() {
	if s.file != nil {
		s.remove()
	}
}
