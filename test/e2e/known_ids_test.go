package e2e_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func forgetful(s *testServer) { s.config.DedupWindow = 4 }

// fillWindow pushes all earlier posts out of the dedup window.
func (s *testServer) fillWindow(prefix string) {
	body, ids := lines(prefix, s.config.DedupWindow, "filler")
	s.ingest(body)
	s.getPost(ids[len(ids)-1]).is(200)
}

func TestAStoredIDIsKnownHoweverOldItIs(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.stream("s", "otter")
		const (
			original = `{"id":"p","author":"bob","text":"An otter"}` + "\n"
			first    = `{"id":"e","author":"bob","text":"otter 1"}` + "\n"
			second   = `{"id":"e","author":"bob","text":"otter 2","version":2}` + "\n"
			repost   = `{"id":"r","author":"cy","repost_of":"p"}` + "\n"
		)
		s.ingest(original + first + second + repost + tweetLine(1, ""))
		before := s.all("s")
		others := []string{
			`{"id":"p","author":"eve","text":"An otter"}`,
			`{"id":"p","author":"bob","text":"Another otter"}`,
			`{"id":"p","author":"bob","text":"An otter","visibility":"followers"}`,
			`{"id":"p","author":"eve","text":"An otter","version":2}`,
			`{"id":"e","author":"bob","text":"otter 2b","version":2}`,
			`{"id":"r","author":"cy","repost_of":"e"}`,
		}
		check := func(round string) {
			s.fillWindow(round)
			assert.Equal(t, tally{Accepted: 5, Repeats: 5}, s.ingestAs("", original+first+second+repost+tweetLine(1, "")), round)
			for _, other := range others {
				assert.Equal(t, tally{Rejected: 1}, s.ingestAs("", other), other)
			}
			s.putSource(round, "http", newUpstream(t, sends(others[0]+"\n", original)).URL, `,"store":"none"`)
			state := s.awaitSource(round, func(st *sourceState) bool { return st.Status.Accepted+st.Status.Rejected == 2 })
			assert.Equal(t, tally{Accepted: 1, Repeats: 1, Rejected: 1}, state.Status.tally)
			s.call("DELETE /v1/sources/"+round, "").is(204)
			assert.Equal(t, before, s.all("s"), round)
		}
		check("young")
		s.archiveAll("ada")
		s.restart()
		check("archived")

		s.fillWindow("last")
		assert.Equal(t, tally{Accepted: 1}, s.ingestAs("", `{"id":"p","author":"bob","text":"otter 2","version":2}`))
		assert.Equal(t, append(before, "edit p"), s.all("s"))
	}, forgetful, archiving, keepingTheLog, allowLoopback)
}

func TestAnIDThatCannotBeCheckedIsNotTaken(t *testing.T) {
	t.Parallel()
	s := start(t, forgetful, archiving, keepingTheLog)
	s.stream("s", "otter")
	s.post("p", "An otter")
	s.fillWindow("f")
	s.archiveAll("ada")
	s.stop()
	for _, file := range archiveFiles(s) {
		require.NoError(t, os.Remove(file))
	}
	s.restart()
	s.call("POST /v1/ingest", line("p", "Another otter")).refused(503, "archive_unavailable")
	assert.Equal(t, tally{Accepted: 1, Rejected: 1}, s.ingestAs("", by("eve", "p", "")+line("new", "otter")), "these need no text")
	assert.Equal(t, []string{"p", "new"}, s.all("s"))
}
