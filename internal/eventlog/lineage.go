package eventlog

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
)

// Lineage lists the logs that a restored log descends from, oldest first, each with the point where its backup ended.
// Up to that point, a position or a sort key means the same event in both logs. Beyond it, they differ.
type Lineage []Checkpoint

const (
	lineageVersion = 1
	// lineageKey is where the metadata of the log's stream keeps it.
	lineageKey = "millrace.lineage"
)

// MarshalText gives the stored form.
func (l Lineage) MarshalText() ([]byte, error) {
	data := []byte{lineageVersion}
	for _, end := range l {
		data = pack.AppendBytes(data, end.Epoch)
		data = pack.AppendUint(data, end.Position)
		data = pack.AppendUint(data, uint64(end.Key))
	}
	return hex.AppendEncode(nil, data), nil
}

// UnmarshalText reads the stored form. A log that was never restored has none.
func (l *Lineage) UnmarshalText(text []byte) error {
	*l = nil
	if len(text) == 0 {
		return nil
	}
	data, err := hex.AppendDecode(nil, text)
	if err == nil {
		r := pack.NewVersionedReader(data, lineageVersion)
		for len(r.Rest()) > 0 {
			*l = append(*l, Checkpoint{r.Text(), Position(r.Uint()), SortKey(r.Uint())})
		}
		err = r.Err()
	}
	if err != nil {
		return fmt.Errorf("reading the log's lineage: %w", err)
	}
	return nil
}

func (l Lineage) endOf(epoch string) (Checkpoint, bool) {
	if i := slices.IndexFunc(l, func(c Checkpoint) bool { return c.Epoch == epoch }); i >= 0 {
		return l[i], true
	}
	return Checkpoint{}, false
}

// KeyEpoch returns the epoch that a cursor made of a sort key must carry. It is empty in a log that was never
// restored: sort keys stay valid when a log is lost, and only a restore can make one stand for two events.
func (l *Log) KeyEpoch() string {
	if len(l.lineage) == 0 {
		return ""
	}
	return l.Epoch()
}

// SharesKey reports whether all that came up to a key, in the log with that KeyEpoch, is part of this one too.
func (l *Log) SharesKey(epoch string, key SortKey) bool {
	if epoch == l.KeyEpoch() {
		return true
	}
	if epoch == "" {
		epoch = l.lineage[0].Epoch
	}
	end, found := l.lineage.endOf(epoch)
	return found && key <= end.Key
}
