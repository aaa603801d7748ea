package e2e_test

import (
	"context"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/harness"
)

var (
	buildOnce   func() (string, error)
	connections harness.Connections
)

func TestMain(m *testing.M) {
	harness.KeepTempFilesInMemory()
	dir, err := os.MkdirTemp("", "millrace-test")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	buildOnce = sync.OnceValues(func() (string, error) { return harness.Build(context.Background(), dir) })
	http.DefaultClient.Transport = &connections
	harness.RunTestsAtOnce(6)
	debug.SetGCPercent(250) // hundreds of servers start and stop in this process
	m.Run()
}

// builtBinary returns the path of the real binary, for a test that kills it.
func builtBinary(t *testing.T) string {
	skipIfShort(t)
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}
