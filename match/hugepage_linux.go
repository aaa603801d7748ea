package match

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for a large array, which must be all zeros, to be mapped with few TLB entries,
// since matching reads it at random. It is only a hint, so failure is ignored.
func preferHugePages[T any](array []T) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), len(array)*int(unsafe.Sizeof(array[0])))
	if len(memory) >= 2<<20 {
		skip := -uintptr(unsafe.Pointer(&memory[0])) & uintptr(os.Getpagesize()-1)
		pages := memory[skip:][:(len(memory)-int(skip))&^(os.Getpagesize()-1)]
		if unix.Madvise(pages, unix.MADV_HUGEPAGE) == nil {
			// Memory that the heap has used before is in small pages. Dropped, it comes back in huge ones.
			_ = unix.Madvise(pages, unix.MADV_DONTNEED)
		}
	}
}
