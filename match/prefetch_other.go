//go:build !amd64 || purego

package match

import (
	"sync/atomic"
	"unsafe"
)

// prefetch loads the first word, which overlaps with other loads since nothing needs its value.
func prefetch(p unsafe.Pointer, _ uintptr) { atomic.LoadUint32((*uint32)(p)) }
