package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
)

func eachLine[T any](t *testing.T, r io.Reader, handle func(T)) {
	for decoder := json.NewDecoder(r); decoder.More(); {
		var value T
		require.NoError(t, decoder.Decode(&value))
		handle(value)
	}
}

// storedQueries prints the queries that OpenSearch was given, as a _bulk body. It runs in the workload's folder.
const storedQueries = `
import json, sys
sys.path.insert(0, sys.argv[1])
from percolator_peer import query
for line in open("rules.jsonl", encoding="utf-8"):
    rule = json.loads(line)
    print(json.dumps({"index": {"_id": rule["id"]}}))
    print(json.dumps({"query": query(rule["tree"])}))
`

// On real posts and 300,000 rules, the command and the server both give exactly OpenSearch's answers. So do the rules
// that are translated from its own queries.
func TestTheStandardWorkloadMatchesThePercolator(t *testing.T) {
	t.Parallel()
	data := os.Getenv("MILLRACE_TESTDATA")
	if data == "" {
		t.Skip("set MILLRACE_TESTDATA to the folder of real data; see docs/development.md")
	}
	s := newShell(t)
	output, err := exec.CommandContext(t.Context(), "python3", filepath.Join(data, "tools", "workload.py"), s.dir,
		"--rules", "300000", "--posts", "20000").CombinedOutput()
	require.NoError(t, err, "%s", output)

	type answer struct {
		ID    string
		Rules []string
	}
	offline := map[string][]string{}
	served := map[string][]string{}
	eachLine(t, strings.NewReader(s.ok("match", "--ids", "--strict", "--rules", "rules.jsonl", "posts.jsonl")), func(a answer) {
		offline[a.ID] = a.Rules
	})
	export := exec.CommandContext(t.Context(), "python3", "-B", "-c", storedQueries, filepath.Join(data, "tools"))
	export.Dir = s.dir
	queries, err := export.Output()
	require.NoError(t, err)
	s.write("translated.jsonl", s.run(string(queries), "import", "percolator", "--strict").stdout)
	translated := map[string][]string{}
	eachLine(t, strings.NewReader(s.ok("match", "--ids", "--rules", "translated.jsonl", "posts.jsonl")), func(a answer) {
		translated[a.ID] = a.Rules
	})

	s.use(startServer(t, t.TempDir()))
	s.ok("streams", "create", "s")
	s.ok("rules", "add", "s", "--file", "rules.jsonl")
	s.ok("ingest", "--strict", "posts.jsonl")
	eachLine(t, strings.NewReader(s.ok("tail", "s", "--cursor", "start", "--no-follow")), func(e native.Event) {
		for _, r := range e.MatchingRules {
			served[e.Post.ID] = append(served[e.Post.ID], r.ID)
		}
	})

	file, err := os.Open(filepath.Join(data, "cases", "percolator_matches_300k.jsonl.gz"))
	require.NoError(t, err)
	defer file.Close()
	answers, err := gzip.NewReader(file)
	require.NoError(t, err)
	checked := 0
	eachLine(t, answers, func(want answer) {
		checked++
		assert.ElementsMatch(t, want.Rules, offline[want.ID], want.ID)
		assert.ElementsMatch(t, want.Rules, translated[want.ID], "translated, on %s", want.ID)
	})
	assert.Equal(t, 1549, checked)
	require.Len(t, served, len(offline))
	for id, rules := range offline {
		require.Equal(t, slices.Sorted(slices.Values(rules)), slices.Sorted(slices.Values(served[id])), id)
	}
}
