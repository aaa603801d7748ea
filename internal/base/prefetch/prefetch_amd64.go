//go:build !purego

package prefetch

import "unsafe"

// Memory starts to bring size bytes into the cache, and does not wait for them. It is a hint, which cannot fault.
//
//go:noescape
func Memory(p unsafe.Pointer, size uintptr)
