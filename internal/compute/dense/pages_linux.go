package dense

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

// adviseHugePages saves a page fault every 4 kB. Only whole huge pages can be had, so it asks for all that the
// memory touches.
func adviseHugePages(memory []byte) {
	const page = 2 << 20
	start, end := span(memory)
	advise(start&^(page-1), (end+page-1)&^(page-1), syscall.MADV_HUGEPAGE)
}

// discardPages hands back the pages that lie wholly in the memory. They read as zeros if they are touched again.
func discardPages(memory []byte) {
	page := uintptr(os.Getpagesize())
	start, end := span(memory)
	advise((start+page-1)&^(page-1), end&^(page-1), syscall.MADV_DONTNEED)
	runtime.KeepAlive(memory) // or the pages could be another array's by then
}

func span(memory []byte) (start, end uintptr) {
	start = uintptr(unsafe.Pointer(&memory[0]))
	return start, start + uintptr(len(memory))
}

func advise(start, end, advice uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, advice) // it is only advice
}
