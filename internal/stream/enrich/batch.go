package enrich

import (
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// A batch is stored as its format version, the position that it reaches, and then for each
// post that has results its position and their number, with the enricher, key and JSON of each.
const batchVersion = 1

// Batch holds the results of the posts since the batch before. It never changes, so readers share it.
type Batch struct {
	// Seq is its place in the journal, by which hits point at it.
	Seq     uint64
	Through eventlog.Position

	positions []eventlog.Position
	results   [][]Result
	size      int
}

// At returns the results of the post at p. b may be nil.
func (b *Batch) At(p eventlog.Position) []Result {
	if b == nil {
		return nil
	}
	if i, found := slices.BinarySearch(b.positions, p); found {
		return b.results[i]
	}
	return nil
}

func startBatch(through eventlog.Position) []byte {
	return pack.AppendUint([]byte{batchVersion}, through)
}

func appendResults(data []byte, p eventlog.Position, results []Result) []byte {
	if len(results) == 0 {
		return data
	}
	data = pack.AppendUint(data, p)
	data = pack.AppendUint(data, len(results))
	for _, r := range results {
		data = pack.AppendBytes(data, r.Enricher)
		data = pack.AppendBytes(data, r.Key)
		data = pack.AppendBytes(data, r.JSON)
	}
	return data
}

func decodeBatch(entry eventlog.Entry) (*Batch, error) {
	r := pack.NewVersionedReader(entry.Data, batchVersion)
	b := &Batch{Seq: entry.Seq, Through: eventlog.Position(r.Uint()), size: entryOverhead + 2*len(entry.Data)}
	for len(r.Rest()) > 0 {
		p := eventlog.Position(r.Uint())
		results := make([]Result, r.Count())
		for i := range results {
			results[i] = Result{r.Text(), r.Text(), r.Bytes()}
		}
		b.positions = append(b.positions, p)
		b.results = append(b.results, results)
	}
	if err := r.Err(); err != nil {
		return nil, fmt.Errorf("batch %d of saved enrichments: %w", entry.Seq, err)
	}
	return b, nil
}
