package hugepage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// advise takes an array that is all zeros. It is only a hint, so failure is ignored.
func advise[T any](array []T) {
	var element T
	size := len(array) * int(unsafe.Sizeof(element))
	if size < hugePageBytes {
		return
	}
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), size)
	skip := -uintptr(unsafe.Pointer(&memory[0])) & uintptr(os.Getpagesize()-1)
	pages := memory[skip:][:(size-int(skip))&^(os.Getpagesize()-1)]
	if unix.Madvise(pages, unix.MADV_HUGEPAGE) == nil {
		// Memory that the heap has used before is in small pages. Dropped, it comes back in huge ones.
		_ = unix.Madvise(pages, unix.MADV_DONTNEED)
	}
}
