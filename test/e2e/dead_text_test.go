package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// tracesIn returns those of the names whose rare words are in a text.
func tracesIn(text string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(text, traceOf(name)) })
}

func TestDeadTextLeavesTheDatabaseInADayAndTheArchiveInThirty(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		saying := func(id, name string) string {
			return fmt.Sprintf(`{"id":%q,"author":"bob","text":%q}`, id, rareWord(name))
		}
		send := func(age string) {
			s.ingest(saying(age+"1", age+"deleted") + "\n" + saying(age+"2", age+"edited") + "\n" + saying(age+"3", age+"kept") +
				"\n" + by("cy", age+"4", `,"quote_of":`+saying(age+"1", age+"deleted")) +
				by("cy", age+"5", `,"quote_of":`+saying(age+"6", age+"quoted")))
			s.getPost(age + "5").is(200)
		}
		regret := func(age string) {
			s.call("DELETE /v1/posts/"+age+"1", "").is(204)
			s.call("DELETE /v1/posts/"+age+"6", "").is(204)
			s.call("PATCH /v1/posts/"+age+"2", `{"text":"Harmless"}`).is(200)
			s.getPost(age + "2").is(200)
		}
		old := []string{"olddeleted", "oldedited", "oldquoted"}
		young := []string{"youngdeleted", "youngedited", "youngquoted", "expired"}

		send("old")
		s.archiveAll("cy")
		s.putSource("brief", "http", newUpstream(t, sends(saying("e", "expired")+"\n")).URL, `,"store":"1h"`)
		s.eventually(func() bool { return s.getPost("e").status == 200 })
		s.call("DELETE /v1/sources/brief", "").is(204)
		send("young")
		s.eventually(func() bool { return slices.Equal(old, tracesIn(archived(s), old...)) }) // each database archives apart
		assert.Equal(t, young, tracesIn(blocks(s), young...))
		assert.Equal(t, young[:2], tracesIn(termPages(s), young[:2]...))
		regret("old")
		regret("young")
		s.skew.Add(int64(2 * time.Hour))
		s.eventually(func() bool { return s.getPost("e").status == 404 })

		s.skew.Add(int64(21 * time.Hour))
		s.eventually(func() bool { return len(tracesIn(stored(s), young...)) == 0 })

		s.skew.Add(int64(29 * day))
		s.eventually(func() bool { return len(tracesIn(stored(s), old...)) == 0 })
		kept := []string{"oldkept", "youngkept"}
		assert.Equal(t, kept, tracesIn(stored(s), kept...))
		assert.Equal(t, []string{"young5", "young4", "old5", "old4"}, s.page("/v1/users/cy/posts?").ids())
		assert.NotContains(t, s.logs.String(), "level=ERROR")
		if len(s.config.Databases) > 0 {
			return // the log is elsewhere, and so are backups
		}
		s.eventually(func() bool { return !logHolds(s, traceOf("")) })
		copied := unpackBackup(s)
		assert.Equal(t, kept, tracesIn(stored(copied), slices.Concat(old, young, kept)...))
		assert.False(t, logHolds(copied, traceOf("")))
		assert.Equal(t, []string{"ok"}, column[string](s, `PRAGMA integrity_check`))
	}, archiving, allowLoopback)
}
