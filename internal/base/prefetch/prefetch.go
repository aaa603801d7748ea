// Package prefetch asks the processor for memory that will soon be read, so that several cache misses overlap.
package prefetch

import "unsafe"

// maxBytes is as much as is worth asking for at once. The processor follows a longer read by itself.
const maxBytes = 1024

// String is Bytes for a string.
func String(s string) { Bytes(unsafe.Slice(unsafe.StringData(s), len(s))) }

// Bytes starts to bring the start of b into the cache.
func Bytes(b []byte) {
	if len(b) >= 8 {
		Memory(unsafe.Pointer(&b[0]), uintptr(min(len(b), maxBytes)))
	}
}
