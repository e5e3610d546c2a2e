package dense

import (
	"unsafe"

	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// largeArray is the size in bytes from which advice on an array's pages is worth a system call.
const largeArray = 1 << 20

// Alloc returns n zeros, on huge pages where they help and the system has them.
func Alloc[T simd.Float](n int) []T {
	data := make([]T, n)
	if memory := bytesOf(data); len(memory) >= largeArray {
		adviseHugePages(memory)
	}
	return data
}

// Discard says that m's storage, with that of every view of it, will not be read again. If it is much of the budget
// its pages go back to the system now, because the collector's own pace would let the next stage's pile on top.
func Discard[T simd.Float](budget run.Budget, m Matrix[T]) {
	const (
		share  = 16        // smaller parts of the budget are better left for the allocator to use again
		always = 256 << 20 // bytes that are worth handing back under any budget
	)
	memory := bytesOf(m.Data)
	if len(memory) >= always || len(memory) >= largeArray && !budget.Fits(share*float64(len(memory))) {
		discardPages(memory)
	}
}

func bytesOf[T simd.Float](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*Size[T]())
}
