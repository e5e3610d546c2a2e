package archive

import "io"

// replace writes in place, because Windows has no atomic rename.
func replace(path string, write func(io.Writer) error) error { return overwrite(path, write) }
