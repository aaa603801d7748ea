//go:build linux

// Package crash_test ends a lone server in the worst ways, and checks that nothing acknowledged is lost or repeated: it
// kills it (kill_test.go), cuts its power (power_test.go) and fills its disk (full_disk_test.go).
//
// The load comes from writers (writer_test.go). Each has its own users, words and stream, and sends a request until it
// is acknowledged before it sends the next. So what the server must hold follows from their requests alone, whenever
// it dies, and the check (check_test.go) is exact.
package crash_test

import (
	"context"
	"flag"
	"log"
	"os"
	"testing"

	"github.com/millrace/millrace/test/harness"
)

var (
	kills  = flag.Int("kills", 12, "how many times to kill a server, at least")
	cuts   = flag.Int("cuts", 8, "how many times to cut the power")
	seed   = flag.Uint64("seed", 1, "decides the requests and the moments, but not their timing")
	folder = flag.String("folder", "", "a data folder of the first release, to upgrade in place of the pinned one")
	binary = flag.String("binary", "", "the server to test, in place of a new build")
)

func TestMain(m *testing.M) {
	harness.KeepTempFilesInMemory()
	harness.RunTestsAtOnce(4)
	flag.Parse()
	if *binary == "" {
		dir, err := os.MkdirTemp("", "millrace-crash")
		if err == nil {
			defer os.RemoveAll(dir)
			*binary, err = harness.Build(context.Background(), dir)
		}
		if err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}
