package dense

import "syscall"

// adviseHugePages saves a page fault every 4 kB. It is only advice, so a refusal does not matter.
func adviseHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
