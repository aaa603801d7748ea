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

// postSet is a bit set of posts' numbers, which counts repeated additions.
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

// scan adds the post of each line that has one, and reports whether it met the last.
func (s *numbers) scan(r io.Reader) (ended bool, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 8<<20)
	for lines.Scan() {
		_, rest, found := bytes.Cut(lines.Bytes(), []byte(idStart))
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

// check fails unless the set has every acknowledged post, once.
func (s *numbers) check(holder string, acknowledged *numbers) error {
	total, lost := 0, 0
	for i, word := range acknowledged.words {
		total += bits.OnesCount64(word)
		if i < len(s.words) {
			word &^= s.words[i]
		}
		lost += bits.OnesCount64(word)
	}
	fmt.Printf("%s lacks %d of %d acknowledged posts, and has %d twice.\n", holder, lost, total, s.repeats)
	if lost+s.repeats > 0 {
		return errors.New("posts were lost or repeated")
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
	if ended, err := r.seen.scan(r.body); !ended {
		return errors.Join(errors.New("the stream ended early"), err)
	}
	return nil
}

func checkStore(ctx context.Context, c client.Client, acknowledged *numbers) error {
	response, err := c.Do(ctx, http.MethodGet, client.Path("export", "posts"), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var stored numbers
	if _, err := stored.scan(response.Body); err != nil {
		return err
	}
	return stored.check("The store", acknowledged)
}
