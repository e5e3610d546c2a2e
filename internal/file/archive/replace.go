//go:build !windows

package archive

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replace(path string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), // a rename cannot cross file systems
		renameio.WithPermissions(0o666),          // as os.Create has, less the umask
		renameio.WithExistingPermissions(),
	)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // a failure has its own error
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
