package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const listPosts = `{"id":"1","author":"ada","text":"Hello"}
{"id":"2","author":"bob","text":"A sea otter"}
{"id":"3","author":"cy","text":"An otter"}
`

func TestMatchTakesListsFromFiles(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("rules.txt", "list:staff\nwords:animals\nwom?n\n")
	s.write("staff.csv", "Name,Handle\r\nAda L.,@Ada\r\n")
	s.write("animals.txt", "sea otter\n")
	s.write("posts.jsonl", listPosts)
	args := []string{"match", "--ids", "--rules", "rules.txt", "posts.jsonl", "--list", "staff=staff.csv"}
	assert.Contains(t, s.run("", args...).stderr, "rules.txt: line 2: there is no list \"animals\"; give its file with --list")
	result := s.run("", append(args, "--list", "animals=animals.txt")...)
	assert.Equal(t, `{"id":"1","rules":["1"]}`+"\n"+`{"id":"2","rules":["2"]}`+"\n", result.stdout)
	assert.Contains(t, result.stderr, "rules.txt: line 3: warning: ")
	assert.Contains(t, s.ok("rules", "explain", "--list", "a=animals.txt", "words:a", "sea otter"), "yes  operator words:a")
}

func TestAnExportOfRulesCarriesTheirLists(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.use(startServer(t, t.TempDir()))
	s.write("animals.txt", "sea otter\nheron\n")
	s.write("posts.jsonl", listPosts)
	s.ok("streams", "create", "s")
	s.ok("lists", "put", "animals", "animals.txt")
	s.ok("lists", "add", "staff", "ada", "cy", "--stream", "s")
	s.ok("lists", "remove", "staff", "cy", "--stream", "s")
	s.ok("lists", "add", "gone", "otter")
	s.ok("rules", "add", "s", "words:animals OR list:staff OR words:gone")
	s.ok("lists", "delete", "gone")
	s.write("export.jsonl", s.ok("export", "rules"))

	s.use(startServer(t, t.TempDir()))
	s.ok("import", "rules", "export.jsonl")
	assert.Equal(t, "heron\nsea otter\n", s.ok("lists", "show", "animals"))
	assert.JSONEq(t, `{"name":"staff","count":1}`, s.ok("lists", "list", "--stream", "s"))
	assert.Equal(t, s.ok("lists", "list"), s.ok("lists"))
	s.ok("ingest", "posts.jsonl")
	events := s.ok("tail", "s", "--cursor", "start", "--no-follow")
	assert.Contains(t, events, "Hello")
	assert.Contains(t, events, "A sea otter")
	assert.NotContains(t, events, "An otter")
}
