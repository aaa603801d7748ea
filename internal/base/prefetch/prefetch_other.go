//go:build !amd64 || purego

package prefetch

import (
	"sync/atomic"
	"unsafe"
)

// Memory loads the aligned word at p, which overlaps with other loads since nothing needs its value.
func Memory(p unsafe.Pointer, _ uintptr) {
	atomic.LoadUint32((*uint32)(unsafe.Add(p, -int(uintptr(p)%4))))
}
