//go:build !purego

package match

import "unsafe"

// prefetch starts to bring size bytes into the cache, and does not wait for them. It is a hint, which cannot fault.
//
//go:noescape
func prefetch(p unsafe.Pointer, size uintptr)
