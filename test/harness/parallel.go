package harness

import (
	"flag"
	"runtime"
	"strconv"
)

// RunTestsAtOnce raises the default of -parallel, which is the number of cores, to count. A test of a whole server
// mostly waits for its timers and for other processes, so that default leaves a small machine idle.
// Call it from TestMain, before the flags are parsed.
func RunTestsAtOnce(count int) {
	_ = flag.Set("test.parallel", strconv.Itoa(max(count, runtime.GOMAXPROCS(0)))) // package testing has declared it
}
