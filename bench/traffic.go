//go:build linux

package main

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// What a network's traffic has beside its posts, as a share of them.
const (
	repostEvery = 10
	deleteEvery = 50
	// transientEvery-th posts come through a source that stores them for a short time.
	transientEvery = 20
	// Reposts and deletes are of one of the last recentPosts, mostly of the newest.
	recentPosts = 1_000_000
)

var idEncoding = base32.NewEncoding("234567abcdefghijklmnopqrstuvwxyz").WithPadding(base32.NoPadding)

// scatteredID returns the id of the n-th post. Consecutive ones have nothing in common.
func scatteredID(n int) string {
	hash := xxhash.Sum64(binary.LittleEndian.AppendUint64(nil, uint64(n)))
	return idEncoding.EncodeToString(binary.LittleEndian.AppendUint64(nil, hash))
}

// appendPost appends the n-th post: the workload's texts and authors, again and again, under scattered ids.
func (b *bench) appendPost(dst []byte, n int) []byte {
	_, rest, _ := bytes.Cut(b.posts[n%len(b.posts)][len(idStart):], []byte(`"`))
	dst = append(dst, idStart...)
	dst = append(dst, scatteredID(n)...)
	dst = append(dst, '"')
	return append(dst, rest...)
}

// authorOf returns the author of one of the workload's posts.
func (b *bench) authorOf(n int) string {
	_, rest, _ := bytes.Cut(b.posts[n%len(b.posts)], []byte(`"author":"`))
	author, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(author)
}

// traffic is a run of posts, with the reposts and deletes that come among them.
type traffic struct {
	// lasting goes to /v1/ingest, and transient through a source.
	lasting, transient           []byte
	lastingLines, transientLines int
}

// makeTraffic returns the traffic from one post up to another.
func (b *bench) makeTraffic(from, to int) (t traffic) {
	rng := rand.New(rand.NewPCG(uint64(from), 3))
	earlier := func(n int) string { return scatteredID(n - 1 - rng.IntN(1+rng.IntN(min(n, recentPosts)))) }
	for n := from; n < to; n++ {
		if n%transientEvery == 1 {
			t.transient = b.appendPost(t.transient, n)
			t.transientLines++
			continue
		}
		t.lasting = b.appendPost(t.lasting, n)
		t.lastingLines++
		if n%repostEvery == 2 {
			t.lasting = fmt.Appendf(t.lasting, `{"id":%q,"author":%q,"repost_of":%q}`+"\n",
				scatteredID(-n), b.authorOf(rng.IntN(len(b.posts))), earlier(n))
			t.lastingLines++
		}
		if n%deleteEvery == 3 {
			t.lasting = fmt.Appendf(t.lasting, `{"id":%q,"author":"any","text":"","deleted_at":"2026-01-01"}`+"\n", earlier(n))
			t.lastingLines++
		}
	}
	return t
}

// plainPosts returns posts alone, which is all that the peer can take.
func (b *bench) plainPosts(from, to int) (body []byte) {
	for n := from; n < to; n++ {
		body = b.appendPost(body, n)
	}
	return body
}
