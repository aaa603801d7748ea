//go:build !linux

package harness

// KeepTempFilesInMemory does nothing outside Linux.
func KeepTempFilesInMemory() {}
