//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"strconv"

	"github.com/millrace/millrace/client"
)

// lastID is that of the post which tells the reader to stop.
const lastID = "last"

// numbers is a bit set of the numbers of posts or reactions, which counts repeated additions.
type numbers struct {
	words   []uint64
	repeats int
}

func (s *numbers) add(n int) {
	for n/64 >= len(s.words) {
		s.words = append(s.words, 0)
	}
	s.repeats += int(s.words[n/64] >> (n % 64) & 1)
	s.words[n/64] |= 1 << (n % 64)
}

// scan adds the number that follows a marker in each line that has one, and reports whether it met the last post.
func (s *numbers) scan(r io.Reader, marker string) (ended bool, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 8<<20)
	for lines.Scan() {
		_, rest, found := bytes.Cut(lines.Bytes(), []byte(marker))
		id, _, _ := bytes.Cut(rest, []byte(`"`))
		if n, err := strconv.Atoi(string(id)); err == nil {
			s.add(n)
		} else if string(id) == lastID {
			return true, nil
		} else if found || bytes.Contains(lines.Bytes(), []byte(`"type":"error"`)) {
			return false, fmt.Errorf("an unexpected line: %s", lines.Bytes())
		}
	}
	return false, lines.Err()
}

// check fails unless the set has all that were acknowledged, once.
func (s *numbers) check(holder, things string, acknowledged *numbers) error {
	total, lost := 0, 0
	for i, word := range acknowledged.words {
		total += bits.OnesCount64(word)
		if i < len(s.words) {
			word &^= s.words[i]
		}
		lost += bits.OnesCount64(word)
	}
	fmt.Printf("%s lacks %d of %d acknowledged %s, and has %d twice.\n", holder, lost, total, things, s.repeats)
	if lost+s.repeats > 0 {
		return fmt.Errorf("%s were lost or repeated", things)
	}
	return nil
}

// reader follows a firehose on one connection.
type reader struct {
	body io.ReadCloser
	seen numbers
}

func openReader(ctx context.Context, c client.Client) (*reader, error) {
	if _, err := c.PutStream(ctx, client.Stream{Name: "firehose", Kind: "firehose"}); err != nil {
		return nil, err
	}
	path := client.Path("streams", "firehose", "events")
	response, err := c.Do(ctx, http.MethodGet, path, nil) //nolint:bodyclose // run closes it
	if err != nil {
		return nil, err
	}
	return &reader{body: response.Body}, nil
}

func (r *reader) run() error {
	defer r.body.Close()
	if ended, err := r.seen.scan(r.body, idStart); !ended {
		return errors.Join(errors.New("the stream ended early"), err)
	}
	return nil
}

func checkStore(ctx context.Context, c client.Client, s *sender) error {
	if err := drain(ctx, c); err != nil {
		return err
	}
	return errors.Join(checkExport(ctx, c, "posts", idStart, &s.posts.acknowledged),
		checkExport(ctx, c, "reactions", `"user":"`+fanPrefix, &s.reactions.acknowledged))
}

func checkExport(ctx context.Context, c client.Client, things, marker string, acknowledged *numbers) error {
	response, err := c.Do(ctx, http.MethodGet, client.Path("export", things), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var stored numbers
	if _, err := stored.scan(response.Body, marker); err != nil {
		return err
	}
	return stored.check("The store", things, acknowledged)
}
