package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
)

// An entry is stored in pieces, a NATS message each. A message is the format version, the piece's number, how many
// more follow, and its bytes. The last piece commits the entry: pieces that a crash left without it are skipped.
const (
	journalVersion = 1
	// pieceBytes leaves room for headers within NATS's default payload limit of 1 MiB.
	pieceBytes = 1000 << 10

	retryPause  = 250 * time.Millisecond
	callTimeout = 10 * time.Second

	shortestDuplicateWindow = 100 * time.Millisecond

	epochKey      = "millrace.epoch"
	subjectPrefix = "millrace."
)

// The errors of reading and writing a journal.
var (
	ErrPurged = errors.New("that part of the log has been purged")
	ErrEnd    = errors.New("the journal has no such entry yet")
	ErrFenced = errors.New("another writer has appended to the journal")
)

// Journal is a sequence of entries of any size, in a JetStream stream of its
// own. Any goroutine may read it. One may append, and is fenced against others.
type Journal struct {
	js      Broker
	stream  jetstream.Stream
	subject string
	logger  *slog.Logger
	blocks  *blockFolder
	// Epoch is random, and lasts as long as the stream.
	Epoch string
	// last is the sequence that the next append expects.
	last uint64
}

// Entry is what one Append wrote, in the messages First to Seq.
type Entry struct {
	First, Seq uint64
	Data       []byte
}

// OpenJournal opens a journal. If there is none of that name it makes one, whose entries come after the given sequence.
func OpenJournal(ctx context.Context, js Broker, name string, after uint64, logger *slog.Logger) (*Journal, error) {
	j := &Journal{js: js, subject: subjectPrefix + name, logger: logger.With("journal", name)}
	if err := j.open(ctx, after); err != nil {
		return nil, fmt.Errorf("opening journal %s: %w", name, err)
	}
	return j, nil
}

func (j *Journal) open(ctx context.Context, after uint64) (err error) {
	j.stream, err = j.fetchStream(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		j.stream, err = j.create(ctx, after)
	}
	if err != nil {
		return err
	}
	info := j.stream.CachedInfo()
	j.Epoch = info.Config.Metadata[epochKey]
	j.last = info.State.LastSeq
	j.blocks = j.js.folders.of(info.Config.Name)
	// The last process may have died between making a block and syncing its name, and readers are about to see it.
	if err := j.blocks.appended(0); err != nil {
		return err
	}
	return j.finishPurge(ctx, info.State)
}

// create makes the stream. If another node that is starting makes it first, it returns that one.
func (j *Journal) create(ctx context.Context, after uint64) (jetstream.Stream, error) {
	stream, err := createStream(ctx, j.js, j.subject, after, map[string]string{epochKey: newEpoch()})
	if !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return stream, err
	}
	err = RetryRequest(ctx, func(ctx context.Context) (err error) {
		stream, err = j.fetchStream(ctx)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nats.ErrNoResponders // from a server that has yet to hear of the new stream
		}
		return err
	})
	return stream, err
}

// fetchStream asks the stream's leader. Stream.Info would write to the handle that readers share.
func (j *Journal) fetchStream(ctx context.Context) (stream jetstream.Stream, err error) {
	err = RetryRequest(ctx, func(ctx context.Context) (err error) {
		stream, err = j.js.Stream(ctx, streamName(j.subject))
		if err != nil {
			return err
		}
		// Without a leader, any replica answers for itself.
		info := stream.CachedInfo()
		if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return nats.ErrNoResponders
		}
		return nil
	})
	return stream, err
}

// Reopened returns the journal for a writer that starts where it now ends.
func (j *Journal) Reopened(ctx context.Context) (*Journal, error) {
	extent, err := j.Extent(ctx)
	return &Journal{
		js:      j.js,
		stream:  j.stream,
		subject: j.subject,
		logger:  j.logger,
		blocks:  j.blocks,
		Epoch:   j.Epoch,
		last:    extent.Last,
	}, err
}

func streamName(subject string) string { return strings.ToUpper(strings.ReplaceAll(subject, ".", "_")) }

func newEpoch() string {
	epoch := make([]byte, epochChars/2)
	_, _ = rand.Read(epoch) // never fails
	return hex.EncodeToString(epoch)
}

func createStream(
	ctx context.Context, js Broker, subject string, after uint64, metadata map[string]string,
) (stream jetstream.Stream, err error) {
	// No age or size limit: JetStream would discard entries that a stage has yet to read.
	config := jetstream.StreamConfig{
		Name:        streamName(subject),
		Subjects:    []string{subject},
		Storage:     jetstream.FileStorage,
		Discard:     jetstream.DiscardNew,
		AllowDirect: true,
		FirstSeq:    after + 1,
		Metadata:    metadata,
		Replicas:    js.Replicas,
		// No message has an id to be known by, but at each start JetStream reads all those within this window.
		Duplicates: shortestDuplicateWindow,
	}
	err = RetryRequest(ctx, func(ctx context.Context) (err error) {
		stream, err = js.CreateStream(ctx, config)
		return err
	})
	return stream, err
}

// finishPurge removes the rest of an entry whose start was being erased at a crash.
func (j *Journal) finishPurge(ctx context.Context, state jetstream.StreamState) error {
	for seq := state.FirstSeq; state.Msgs > 0 && seq <= state.LastSeq; seq++ {
		p, err := j.piece(ctx, seq)
		if errors.Is(err, ErrPurged) {
			return nil // another node is purging, and stops at the end of an entry
		}
		if err != nil || p.number == 0 {
			return err
		}
		if err := j.Purge(ctx, seq); err != nil {
			return err
		}
	}
	return nil
}

var spareMessages = sync.Pool{New: func() any { return new([]byte) }}

// Append writes an entry durably and returns its sequence. It keeps trying until
// it succeeds, is fenced, or ctx ends; after an error the journal must be opened anew.
func (j *Journal) Append(ctx context.Context, data []byte) (uint64, error) {
	pieces := max(1, (len(data)+pieceBytes-1)/pieceBytes)
	message := spareMessages.Get().(*[]byte)
	defer spareMessages.Put(message)
	for n := range pieces {
		piece := data[n*pieceBytes : min((n+1)*pieceBytes, len(data))]
		*message = append((*message)[:0], journalVersion)
		*message = pack.AppendUint(*message, n)
		*message = pack.AppendUint(*message, pieces-1-n)
		*message = append(*message, piece...)
		if err := j.publish(ctx, *message); err != nil {
			return 0, err
		}
		j.last++
	}
	return j.last, nil
}

func (j *Journal) publish(ctx context.Context, message []byte) error {
	began := time.Now()
	for retrying := false; ; retrying = true {
		err := j.tryPublish(ctx, message, retrying)
		// Even an attempt that failed may have started a block.
		syncErr := j.blocks.appended(len(message))
		if errors.Is(syncErr, syscall.EIO) {
			return syncErr // a second sync could succeed without writing anything
		}
		err = cmp.Or(err, syncErr)
		if err == nil || errors.Is(err, ErrFenced) {
			return err
		}
		if ctx.Err() == nil {
			// A busy disk can miss an attempt's short deadline, and a server may restart. That is an error only if it lasts.
			level := slog.LevelError
			if isTransient(err) && time.Since(began) < callTimeout {
				level = slog.LevelWarn
			}
			j.logger.Log(ctx, level, "cannot append; trying again", "error", err)
		}
		if err := retry.Pause(ctx, retryPause); err != nil {
			return err
		}
	}
}

func (j *Journal) tryPublish(ctx context.Context, message []byte, retrying bool) error {
	call, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := j.js.Publish(call, j.subject, message, jetstream.WithExpectLastSequence(j.last))
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	if !refused || refusal.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequence {
		return err
	}
	if !retrying {
		return ErrFenced
	}
	// An earlier attempt, whose answer was lost, may have been stored.
	stored, err := j.message(ctx, j.last+1)
	if errors.Is(err, ErrPurged) || err == nil && !bytes.Equal(stored, message) {
		return ErrFenced
	}
	return err
}

type piece struct {
	number, toFollow uint64
	data             []byte
}

func (j *Journal) piece(ctx context.Context, seq uint64) (piece, error) {
	message, err := j.message(ctx, seq)
	if err != nil {
		return piece{}, err
	}
	r := pack.NewVersionedReader(message, journalVersion)
	p := piece{number: r.Uint(), toFollow: r.Uint()}
	p.data = r.Rest()
	if r.Err() != nil {
		return piece{}, fmt.Errorf("reading message %d of %s: %w", seq, j.subject, r.Err())
	}
	return p, nil
}

func (j *Journal) message(ctx context.Context, seq uint64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, electionTime)
	defer cancel()
	var message *jetstream.RawStreamMsg
	get := func(ctx context.Context) (err error) {
		message, err = j.stream.GetMsg(ctx, seq)
		return err
	}
	err := RetryRequest(ctx, get)
	for errors.Is(err, jetstream.ErrMsgNotFound) {
		switch extent, err := j.Extent(ctx); {
		case err != nil:
			return nil, err
		case seq < extent.First:
			return nil, ErrPurged
		case seq > extent.Last:
			return nil, ErrEnd
		}
		// A replica that is behind may have answered.
		if retry.Pause(ctx, retryPause/10) != nil {
			break
		}
		err = RetryRequest(ctx, get)
	}
	if err != nil {
		return nil, fmt.Errorf("reading message %d of %s: %w", seq, j.subject, err)
	}
	return message.Data, nil
}

// From returns the first entry that ends at or after seq.
func (j *Journal) From(ctx context.Context, seq uint64) (Entry, error) {
	var entry Entry
	for ; ; seq++ {
		p, err := j.piece(ctx, seq)
		switch {
		case err != nil:
			return Entry{}, err
		case p.number == 0:
			entry = Entry{First: seq, Data: p.data}
		case entry.First == 0:
			seq -= p.number + 1 // back to the entry's start
			continue
		default:
			entry.Data = append(entry.Data, p.data...)
		}
		if p.toFollow == 0 {
			entry.Seq = seq
			return entry, nil
		}
	}
}

// Last returns the newest entry, or ErrEnd if there is none.
func (j *Journal) Last(ctx context.Context) (Entry, error) {
	for tried := (Extent{}); ; {
		extent, err := j.Extent(ctx)
		if err != nil {
			return Entry{}, err
		}
		// A purge may take that entry meanwhile.
		entry, err := j.lastWithin(ctx, extent)
		if !errors.Is(err, ErrPurged) || extent == tried {
			return entry, err
		}
		tried = extent
	}
}

func (j *Journal) lastWithin(ctx context.Context, extent Extent) (Entry, error) {
	for seq := extent.Last; seq >= extent.First; seq-- {
		p, err := j.piece(ctx, seq)
		if err != nil {
			return Entry{}, err
		}
		if p.toFollow == 0 {
			return j.From(ctx, seq)
		}
	}
	return Entry{}, ErrEnd
}

// Search returns the first entry that satisfies found, which must hold for all
// later ones too, or ErrEnd.
func (j *Journal) Search(ctx context.Context, found func(Entry) (bool, error)) (Entry, error) {
	extent, err := j.Extent(ctx)
	if err != nil {
		return Entry{}, err
	}
	var best Entry
	for low, high := extent.First, extent.Last+1; low < high; {
		middle := low + (high-low)/2
		entry, err := j.From(ctx, middle)
		ok := errors.Is(err, ErrEnd)
		if err == nil {
			ok, err = found(entry)
		}
		switch {
		case err != nil && !errors.Is(err, ErrEnd) && !errors.Is(err, ErrPurged):
			return Entry{}, err
		case !ok:
			low = max(middle, entry.Seq) + 1
		case entry.Seq != 0:
			best = entry
			high = middle
		default:
			high = middle
		}
	}
	if best.Seq == 0 {
		return Entry{}, ErrEnd
	}
	return best, nil
}

// Extent is the range of messages that a journal holds. First is above Last when it holds none.
type Extent struct {
	First, Last, Bytes uint64
}

// Extent asks the stream's leader what it holds.
func (j *Journal) Extent(ctx context.Context) (Extent, error) {
	stream, err := j.fetchStream(ctx)
	if err != nil {
		return Extent{}, fmt.Errorf("asking about %s: %w", j.subject, err)
	}
	state := stream.CachedInfo().State
	if state.Msgs == 0 {
		state.FirstSeq = state.LastSeq + 1
	}
	return Extent{state.FirstSeq, state.LastSeq, state.Bytes}, nil
}

// Purge removes the messages up to and including seq, which must end an entry.
func (j *Journal) Purge(ctx context.Context, seq uint64) error {
	if seq == 0 {
		return nil // JetStream would take "below 1" for "all"
	}
	purge := func(ctx context.Context) error { return j.stream.Purge(ctx, jetstream.WithPurgeSequence(seq+1)) }
	if err := j.blocks.change(func() error { return RetryRequest(ctx, purge) }); err != nil {
		return fmt.Errorf("purging %s: %w", j.subject, err)
	}
	return nil
}
