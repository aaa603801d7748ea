//go:build linux

package crash_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/millrace/millrace/client"
)

// namePrefix starts every name that a writer makes. No released folder has it.
const namePrefix = "crash"

var reactionKinds = []string{"like", "star", "wow"}

// writer is one client, with a plain model of what it has had acknowledged.
type writer struct {
	name         string
	random       *rand.Rand
	users, words []string
	// pending has been sent, perhaps, and not acknowledged.
	pending *request
	// clock counts the acknowledgements, and serial the names that have been made.
	clock, serial int

	// posts are oldest first.
	posts []*modelPost
	// reactions and follows have the time at which each was made, and markers that up to which each user has read.
	reactions map[reaction]int
	follows   map[[2]string]int
	markers   map[string]int
	rules     []*modelRule
	keys      []string
	// live is what the stream must have, apart from backfills.
	live []streamEvent
	// streamed is what a reader has got, who has come back after every crash with its cursor.
	streamed []streamEvent
	cursor   string
}

type modelPost struct {
	id, author, text string
	parent           *modelPost
	version, made    int
	deleted          bool
}

func (p *modelPost) has(word string) bool { return slices.Contains(strings.Fields(p.text), word) }

type reaction struct {
	post       *modelPost
	kind, user string
}

type modelRule struct {
	id, word string
	deleted  bool
	// past are the posts that its backfill must bring. One that is edited before that has finished may come or not.
	past     map[string]bool
	edited   map[string]bool
	finished bool
}

type streamEvent struct {
	id, rules string
	version   int
	backfill  bool
}

type request struct {
	method, path, body string
	// ifVersion makes an edit safe to send again.
	ifVersion int
	tried     bool
	// acknowledged changes the model.
	acknowledged func(reply []byte)
}

func newWriter(number int, seed uint64) *writer {
	w := &writer{
		name:      fmt.Sprint(namePrefix, number),
		random:    rand.New(rand.NewPCG(seed, uint64(number))),
		reactions: map[reaction]int{},
		follows:   map[[2]string]int{},
		markers:   map[string]int{},
		cursor:    "start",
	}
	// With four users, a notification lists all of its actors.
	for range 4 {
		w.users = append(w.users, w.newName("user"))
		w.words = append(w.words, w.newName("word"), w.newName("word"))
	}
	w.pending = &request{method: http.MethodPut, path: "/v1/streams/" + w.name, body: "{}", acknowledged: func([]byte) {}}
	return w
}

func (w *writer) newName(kind string) string {
	w.serial++
	return fmt.Sprint(w.name, kind, w.serial)
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// After these errors a request stays pending.
var (
	errNoAnswer    = errors.New("no answer")
	errUnavailable = errors.New("refused for now")
)

// step sends the pending request, or else a new one.
func (w *writer) step(ctx context.Context, c client.Client) error {
	for w.pending == nil {
		w.pending = pick(w.random, []func() *request{
			w.post, w.post, w.post, w.ingest, w.edit, w.delete, w.follow, w.react, w.react, w.react, w.reactInBulk,
			w.undoReaction, w.readNotifications, w.changeRules, w.makeKey,
		})()
	}
	q := w.pending
	status, reply, err := q.send(ctx, c)
	isRepeatedEdit := q.tried && status == http.StatusPreconditionFailed
	q.tried = true
	if err != nil {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	if status == http.StatusServiceUnavailable {
		return fmt.Errorf("%s %s was %w: %s", q.method, q.path, errUnavailable, reply)
	}
	if status >= http.StatusMultipleChoices && !isRepeatedEdit || strings.Contains(string(reply), `"errors":[{`) {
		return fmt.Errorf("%s %s got %d: %s", q.method, q.path, status, reply)
	}
	w.pending = nil
	w.clock++
	q.acknowledged(reply)
	return nil
}

func (q *request) send(ctx context.Context, c client.Client) (status int, reply []byte, err error) {
	r, err := http.NewRequestWithContext(ctx, q.method, c.URL+q.path, strings.NewReader(q.body))
	if err != nil {
		return 0, nil, err
	}
	r.Header.Set("Authorization", "Bearer "+c.Key)
	if q.ifVersion > 0 {
		r.Header.Set("If-Match", fmt.Sprintf(`"%d"`, q.ifVersion))
	}
	response, err := c.HTTP.Do(r)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// settle leaves nothing in doubt.
func (w *writer) settle(ctx context.Context, c client.Client) (err error) {
	for w.pending != nil && err == nil {
		err = w.step(ctx, c)
	}
	return err
}
