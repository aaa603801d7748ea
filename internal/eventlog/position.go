package eventlog

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/millrace/millrace/internal/base/fault"
)

// Position is an event's place in the log: its frame's sequence, and sixteen
// bits for its index in the frame. The index is offset so that a frame's last
// event has all ones. Adding one to any position thus leads into the frame that
// holds the next event.
type Position uint64

const (
	indexBits      = 16
	maxFrameEvents = 1 << indexBits
)

// endOf returns the position of the last event of a frame.
func endOf(seq uint64) Position { return Position((seq+1)<<indexBits - 1) }

func (p Position) seq() uint64 { return uint64(p >> indexBits) }

const epochChars = 16

// AppendCursor appends the cursor for a position.
func (l *Log) AppendCursor(dst []byte, p Position) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(p))
	return hex.AppendEncode(append(dst, l.Epoch()...), raw[:])
}

// ParseCursor returns a cursor's position, if reading can resume there without a gap.
func (l *Log) ParseCursor(cursor string) (Position, error) {
	raw, err := hex.DecodeString(cursor)
	if err != nil || len(raw) != epochChars/2+8 {
		return 0, fault.New(fault.Malformed, "invalid_cursor",
			`That is not a cursor. Send an event's "cursor" unchanged, or "start".`)
	}
	epoch := hex.EncodeToString(raw[:epochChars/2])
	p := Position(binary.BigEndian.Uint64(raw[epochChars/2:]))
	switch end, restored := l.lineage.endOf(epoch); {
	case restored && p > end.Position:
		return 0, fault.New(fault.Gone, "cursor_unknown",
			`The server was restored from a backup that ends before that cursor. Read from "start", or without a cursor.`)
	case !restored && epoch != l.Epoch() || p > l.Head():
		return 0, fault.New(fault.Gone, "cursor_unknown",
			`That cursor is from another log. Read from "start", or without a cursor.`)
	case p < l.Floor():
		return 0, Expired()
	}
	return p, nil
}

// Expired is the refusal for a reader that is further back than the log reaches.
func Expired() error {
	return fault.New(fault.Gone, "cursor_expired",
		`Events after that cursor are past retention. Read from "start" to get those that remain.`)
}
