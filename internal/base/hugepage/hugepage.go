// Package hugepage allocates large tables that are read at random. In huge pages they take few entries of the TLB, whose
// misses cost most in a virtual machine.
package hugepage

// Make returns a slice of zeros, in huge pages if it is large and the system has them.
func Make[T any](length int) []T {
	array := make([]T, length)
	advise(array)
	return array
}
