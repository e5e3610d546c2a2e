package dense

import "syscall"

// adviseHugePages saves a page fault every 4 kB. Only whole huge pages can be had, so it asks for all that the
// memory touches. It is only advice, so a refusal does not matter.
func adviseHugePages(start, size uintptr) {
	const page = 2 << 20
	first, end := start&^(page-1), (start+size+page-1)&^(page-1)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE)
}
