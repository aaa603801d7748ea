package stream

import (
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
)

// MaxMemos is how many of its deliveries a stream remembers. It decides what a replay matches, so it is part of the
// stored format.
const MaxMemos = 250_000

// MemoBytes is about what a memo takes when it is stored.
const MemoBytes = 32

// Memo is what a stream remembers of a post that it delivered. It holds only hashes.
type Memo struct {
	Post uint64
	// Author is set if the stream is to hear what becomes of the post.
	Author uint64
	// Words is set if copies of the post are to be left out, for Window after At. Both are in milliseconds, by the log.
	Words      uint64
	At, Window int64
}

func (m *Memo) hasEnded(now int64) bool { return m.Author == 0 && now >= m.At+m.Window }

// Memory is a stream's latest memos. It follows from the log alone, so a matcher that restores it after a crash makes
// the same matches again. The zero value is empty.
type Memory struct {
	// Memos are numbered from zero, and queue starts with the one numbered oldest.
	queue  []Memo
	oldest uint64
	// These give the number of the newest memo with a hash. tracked and byAuthor have those with an Author.
	tracked, byAuthor, byPost, byWords map[uint64]uint64
}

func (m *Memory) next() uint64 { return m.oldest + uint64(len(m.queue)) }

// Tracks reports whether the stream is to hear of a post.
func (m *Memory) Tracks(post uint64) bool {
	_, found := m.tracked[post]
	return found
}

// TracksAuthor reports whether the stream is to hear of any post by an author.
func (m *Memory) TracksAuthor(author uint64) bool {
	_, found := m.byAuthor[author]
	return found
}

// IsCopy reports whether a post has the words of one that was delivered less than window before now. A post that was
// itself delivered is no copy, so readers get its edits.
func (m *Memory) IsCopy(post, words uint64, now int64, window time.Duration) bool {
	isRecent := func(index map[uint64]uint64, hash uint64) bool {
		number, found := index[hash]
		if !found {
			return false
		}
		memo := &m.queue[number-m.oldest]
		return now < memo.At+min(memo.Window, window.Milliseconds())
	}
	return isRecent(m.byWords, words) && !isRecent(m.byPost, post) && !m.Tracks(post)
}

// Add remembers a delivery, and records that in a run of memos, which is to be saved with the hit.
func (m *Memory) Add(memo Memo, run *Memos) {
	if len(run.List) == 0 {
		run.First = m.next()
	}
	for len(m.queue) >= MaxMemos || len(m.queue) > 0 && m.queue[0].hasEnded(memo.At) {
		m.dropOldest()
	}
	m.push(memo)
	run.List = append(run.List, memo)
	run.Oldest = m.oldest
}

// Restore takes in a saved run. Runs must come in order, and those that are all forgotten may be missing.
func (m *Memory) Restore(run *Memos) {
	if run.First > m.next() {
		*m = Memory{oldest: run.First}
	}
	for i, memo := range run.List {
		if run.First+uint64(i) == m.next() {
			m.push(memo)
		}
	}
	for m.oldest < run.Oldest && len(m.queue) > 0 {
		m.dropOldest()
	}
}

func (m *Memory) push(memo Memo) {
	if m.tracked == nil {
		m.tracked = map[uint64]uint64{}
		m.byAuthor = map[uint64]uint64{}
		m.byPost = map[uint64]uint64{}
		m.byWords = map[uint64]uint64{}
	}
	number := m.next()
	m.queue = append(m.queue, memo)
	if memo.Author != 0 {
		m.tracked[memo.Post] = number
		m.byAuthor[memo.Author] = number
	}
	if memo.Words != 0 {
		m.byPost[memo.Post] = number
		m.byWords[memo.Words] = number
	}
}

func (m *Memory) dropOldest() {
	forget := func(index map[uint64]uint64, hash uint64) {
		if number, found := index[hash]; found && number == m.oldest {
			delete(index, hash)
		}
	}
	memo := &m.queue[0]
	forget(m.tracked, memo.Post)
	forget(m.byAuthor, memo.Author)
	forget(m.byPost, memo.Post)
	forget(m.byWords, memo.Words)
	m.queue = m.queue[1:]
	m.oldest++
}

// Memos is a run of one stream's memos.
type Memos struct {
	// First is the number of the first in List. After the last, the stream had forgotten all before Oldest.
	First, Oldest uint64
	List          []Memo
}

// Last returns the number of the run's last memo.
func (r *Memos) Last() uint64 { return r.First + uint64(len(r.List)) - 1 }

// A run is stored as its version, First and Oldest. Each memo follows as its three hashes, the step from the time
// before, and its window.
const memosVersion = 1

// Encode returns the stored form of a run, which is empty if that is.
func (r *Memos) Encode() []byte {
	if len(r.List) == 0 {
		return nil
	}
	data := pack.AppendUint([]byte{memosVersion}, r.First)
	data = pack.AppendUint(data, r.Oldest)
	var before int64
	for _, memo := range r.List {
		data = pack.AppendUint(data, memo.Post)
		data = pack.AppendUint(data, memo.Author)
		data = pack.AppendUint(data, memo.Words)
		data = pack.AppendUint(data, uint64(memo.At-before))
		data = pack.AppendUint(data, uint64(memo.Window))
		before = memo.At
	}
	return data
}

// DecodeMemos reads what Encode wrote.
func DecodeMemos(data []byte) (Memos, error) {
	if len(data) == 0 {
		return Memos{}, nil
	}
	r := pack.NewVersionedReader(data, memosVersion)
	run := Memos{First: r.Uint(), Oldest: r.Uint()}
	for at := int64(0); len(r.Rest()) > 0; {
		memo := Memo{Post: r.Uint(), Author: r.Uint(), Words: r.Uint(), At: at + int64(r.Uint()), Window: int64(r.Uint())}
		run.List = append(run.List, memo)
		at = memo.At
	}
	if r.Err() != nil {
		return Memos{}, fmt.Errorf("reading what a stream remembers: %w", r.Err())
	}
	return run, nil
}
