package e2e_test

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// These look at what is on the disk, behind the server's back.

// rareWord returns a word that traceOf finds in a page of terms too, where a term's first letters may be left out.
func rareWord(name string) string { return name + traceOf(name) }
func traceOf(name string) string  { return "qzq" + name }

// column returns the one column of a query on each of a server's databases.
func column[T any](s *testServer, query string) (values []T) {
	s.t.Helper()
	driver := "pgx"
	sources := s.config.Databases
	if len(sources) == 0 {
		driver = "sqlite"
		sources = []string{"file:" + filepath.Join(s.config.DataDir, "millrace.db") + "?_pragma=busy_timeout(10000)"}
	}
	for _, source := range sources {
		db, err := sql.Open(driver, source)
		require.NoError(s.t, err)
		err = sqldb.EachRow(s.t.Context(), db, sqldb.AppendTo(&values), query)
		require.NoError(s.t, errors.Join(err, db.Close()))
	}
	return values
}

// awaitFirstPurges waits for those that a new server makes at once. They drop what has been deleted by then, and empty
// SQLite's write-ahead log.
func (s *testServer) awaitFirstPurges() {
	s.t.Helper()
	s.eventually(func() bool {
		return !slices.Contains(column[int64](s, `SELECT database_ms FROM purges UNION SELECT purged_ms FROM reaction_purges`), 0)
	})
}

func termPages(s *testServer) string {
	return string(bytes.Join(column[[]byte](s, `SELECT data FROM segment_pages`), nil))
}

// blocks returns the store's blocks, unpacked.
func blocks(s *testServer) string {
	var frames [][]byte
	for _, row := range column[[]byte](s, `SELECT data FROM segment_blocks`) {
		_, serialBytes := binary.Uvarint(row[1:])
		frames = append(frames, row[1+serialBytes:len(row)-crc32.Size])
	}
	return unpacked(s, frames)
}

func unpacked(s *testServer, frames [][]byte) string {
	decoder, err := zstd.NewReader(nil)
	require.NoError(s.t, err)
	defer decoder.Close()
	var all []byte
	for _, frame := range frames {
		all, err = decoder.DecodeAll(frame, all)
		require.NoError(s.t, err)
	}
	return string(all)
}

// inDatabase returns the store's rows, unpacked, and the bytes of SQLite's files.
func inDatabase(s *testServer) string {
	all := blocks(s) + termPages(s)
	files, err := filepath.Glob(filepath.Join(s.config.DataDir, "millrace.db*"))
	require.NoError(s.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(s.t, err)
		all += string(data)
	}
	return all
}

// archived returns the archive's files, unpacked.
func archived(s *testServer) string {
	var frames [][]byte
	for _, file := range archiveFiles(s) {
		if filepath.Ext(file) != ".posts" {
			continue // it is being written
		}
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			return archived(s) // it has just been replaced
		}
		require.NoError(s.t, err)
		for rest := bytes.NewBuffer(data); rest.Len() > 0; {
			rest.Next(1)
			size, err := binary.ReadUvarint(rest)
			require.NoError(s.t, err)
			frames = append(frames, rest.Next(int(size)))
		}
	}
	return unpacked(s, frames)
}

func stored(s *testServer) string { return inDatabase(s) + archived(s) }

// unpackBackup restores a new backup into a folder, and starts no server on it.
func unpackBackup(s *testServer) *testServer {
	copied := &testServer{t: s.t, config: server.Config{DataDir: s.t.TempDir()}}
	require.NoError(s.t, restoreInto(s.t, copied.config.DataDir, s.backup()))
	return copied
}

func storedInBackup(s *testServer) string { return stored(unpackBackup(s)) }
