//go:build !windows

package server

import (
	"math"

	"golang.org/x/sys/unix"
)

// mostFiles returns how many files and sockets the process may have open.
func mostFiles() uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxUint64
	}
	return uint64(limit.Cur) //nolint:unconvert // the types differ between systems
}
