package eventlog

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
)

// Lineage is the logs that a restored one carries on from, oldest first, each up to the end of its backup.
// Up to there they share every position and key. Beyond it, the same ones stand for other events.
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
		data = pack.AppendUint(pack.AppendUint(pack.AppendBytes(data, end.Epoch), end.Position), uint64(end.Key))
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

// KeyEpoch is what a cursor that holds a key must carry beside it. Keys outlast the loss of a log, and
// only a restore can make one stand for two events, so it is empty in a log that was never restored.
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
	} else if epoch == "" {
		epoch = l.lineage[0].Epoch
	}
	end, found := l.lineage.endOf(epoch)
	return found && key <= end.Key
}
