package projection

import (
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// Progress says how far the tables have got.
type Progress struct {
	// Shared is the position of the shared checkpoint.
	Shared eventlog.Position
	// Oldest is the position after which some projection still needs the log.
	Oldest eventlog.Position
	// Complete has, for each projection, the position up to which its tables may be read. It is zero during a fill.
	Complete map[string]eventlog.Position
}

// Encode returns the progress as it travels between nodes.
func (p Progress) Encode() []byte {
	data := pack.AppendUint(nil, p.Shared)
	data = pack.AppendUint(data, p.Oldest)
	for name, position := range p.Complete {
		data = pack.AppendBytes(data, name)
		data = pack.AppendUint(data, position)
	}
	return data
}

// DecodeProgress reverses Encode.
func DecodeProgress(data []byte) (Progress, error) {
	r := pack.NewReader(data)
	p := Progress{Complete: map[string]eventlog.Position{}}
	p.Shared = eventlog.Position(r.Uint())
	p.Oldest = eventlog.Position(r.Uint())
	for len(r.Rest()) > 0 {
		name := r.Text()
		p.Complete[name] = eventlog.Position(r.Uint())
	}
	if r.Err() != nil {
		return Progress{}, fmt.Errorf("reading the store's progress: %w", r.Err())
	}
	return p, nil
}
