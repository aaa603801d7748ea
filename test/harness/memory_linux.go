package harness

import (
	"os"

	"golang.org/x/sys/unix"
)

// KeepTempFilesInMemory points TMPDIR at /dev/shm, unless it is set or that has little room. Tests kill servers but
// leave the power on, so their thousands of files and fsyncs need no disk. Call it first in TestMain.
func KeepTempFilesInMemory() {
	const folder, leastRoom = "/dev/shm", 6 << 30
	var stat unix.Statfs_t
	if os.Getenv("TMPDIR") != "" || unix.Statfs(folder, &stat) != nil {
		return
	}
	if stat.Bavail*uint64(stat.Bsize) >= leastRoom && stat.Flags&unix.ST_NOEXEC == 0 {
		_ = os.Setenv("TMPDIR", folder) // it fails only for a bad name
	}
}
