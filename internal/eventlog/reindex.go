package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"hash"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/durable"
)

// JetStream writes the index of a stream's blocks every two minutes or so, and trusts it only if nothing has been written
// since. So after a crash it would read and hash every block, which takes as long as the log is large. Before it starts,
// each journal's index is brought up to date here instead, from the headers in the blocks that the old one lacks.
//
// Only the last block can be torn, since each write is synced before the next, and that one is checked in full. Damage
// to an older block shows when the message is read, as it does after a clean stop. JetStream checks the new index as it
// would its own, and whatever is not understood here is left to its full recovery.

// reindexJournals brings the index of each journal under a store's folder up to date. The server must not be running.
func reindexJournals(storeDir string, logger *slog.Logger) {
	root := streamsRoot(storeDir)
	streams, _ := os.ReadDir(root) // a new store has none
	for _, stream := range streams {
		name := stream.Name()
		if !strings.HasPrefix(name, streamName(subjectPrefix)) {
			continue
		}
		if err := reindex(filepath.Join(root, name, blocksFolder), name); err != nil {
			logger.Debug("leaving a journal's recovery to JetStream", "stream", name, "reason", err)
		}
	}
}

// dropDoubtfulIndexes is for a store in which a write has failed. If that was a block's first, JetStream's index may
// count the message as written and lost, and the journal would end past where its writer is.
func dropDoubtfulIndexes(storeDir string) error {
	streams, err := os.ReadDir(streamsRoot(storeDir))
	for _, stream := range streams {
		folder := filepath.Join(streamsRoot(storeDir), stream.Name(), blocksFolder)
		numbers, _ := listBlocks(folder) // a stream that was being made may have none
		if len(numbers) == 0 {
			continue
		}
		if newest, statErr := os.Stat(blockPath(folder, numbers[len(numbers)-1])); statErr != nil || newest.Size() == 0 {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, blockIndexName)))
		}
	}
	return err
}

func reindex(folder, stream string) error {
	numbers, err := listBlocks(folder)
	if err != nil || len(numbers) == 0 {
		return err
	}
	path := filepath.Join(folder, blockIndexName)
	data, _ := os.ReadFile(path) // without it, all headers are read
	scan := blockScan{folder: folder, stream: stream, numbers: numbers, old: decodeBlockIndex(data, stream)}
	if scan.oldIsCurrent() {
		return nil
	}
	index, err := scan.index()
	if err != nil {
		return err
	}
	return os.WriteFile(path, index.encode(stream), durable.FileMode)
}

// blockScan makes the index of a journal's blocks. It relies on messages being removed only from the front.
type blockScan struct {
	folder, stream string
	numbers        []int
	// old is the index from before, or nil.
	old *blockIndex
	// removed is the highest sequence that is known to have been removed.
	removed uint64
}

func (s *blockScan) newest() int { return s.numbers[len(s.numbers)-1] }

func (s *blockScan) oldIsCurrent() bool {
	if s.old == nil || s.old.newest().number != s.newest() || len(s.old.blocks) != len(s.numbers) {
		return false
	}
	tail, err := lastChecksum(blockPath(s.folder, s.newest()))
	return err == nil && tail == s.old.tail
}

func (s *blockScan) index() (*blockIndex, error) {
	if s.old != nil {
		s.removed = s.old.blocks[0].first.seq - 1
	}
	// The first block is checked before the last is cut, so that a format which is not understood cuts nothing.
	oldest, err := s.read(s.numbers[0])
	if err != nil {
		return nil, err
	}
	x := &blockIndex{blocks: make([]blockSummary, len(s.numbers))}
	for i := 1; i < len(s.numbers); i++ {
		if x.blocks[i], err = s.summary(s.numbers[i]); err != nil {
			return nil, err
		}
	}
	// Only now are all tombstones known.
	x.blocks[0] = s.summarize(s.numbers[0], oldest)
	if err := s.checkUnbroken(x); err != nil {
		return nil, err
	}
	if x.subject, err = readSubject(filepath.Dir(s.folder)); err != nil {
		return nil, err
	}
	x.tail, err = lastChecksum(blockPath(s.folder, s.newest()))
	return x, err
}

// summary describes a block other than the first. One that was already full in the old index has not changed.
func (s *blockScan) summary(number int) (blockSummary, error) {
	if s.old != nil && number != s.newest() {
		full := s.old.blocks[:len(s.old.blocks)-1]
		byNumber := func(b blockSummary, number int) int { return cmp.Compare(b.number, number) }
		if at, found := slices.BinarySearchFunc(full, number, byNumber); found {
			return full[at], nil
		}
	}
	records, err := s.read(number)
	return s.summarize(number, records), err
}

// read returns the records of a block's messages, and notes its tombstones. It cuts off the last block's torn tail.
func (s *blockScan) read(number int) ([]blockRecord, error) {
	path := blockPath(s.folder, number)
	var checksum hash.Hash
	if number == s.numbers[0] || number == s.newest() {
		checksum = blockChecksum(s.stream, number)
	}
	records, end, err := readRecords(path, checksum)
	isTorn := errors.Is(err, errBadRecord) && (len(records) > 0 || number != s.numbers[0])
	if number == s.newest() && (err == nil || isTorn) {
		// That also syncs a whole record whose writer was killed first, and which readers are about to see.
		err = cutBlock(path, end)
	}
	if err != nil {
		return nil, fmt.Errorf("block %d: %w", number, err)
	}
	var messages []blockRecord
	for _, record := range records {
		if seq := record.seq &^ (erasedBit | tombstoneBit); seq != record.seq {
			s.removed = max(s.removed, seq)
			continue
		}
		if len(messages) > 0 && record.seq != messages[len(messages)-1].seq+1 {
			return nil, fmt.Errorf("block %d has a gap before message %d", number, record.seq)
		}
		messages = append(messages, record)
	}
	return messages, nil
}

// summarize leaves the stamps zero if no message remains.
func (s *blockScan) summarize(number int, messages []blockRecord) blockSummary {
	block := blockSummary{number: number}
	for _, message := range messages {
		if message.seq > s.removed {
			block.first = cmp.Or(block.first, message.stamp)
			block.last = message.stamp
			block.bytes += uint64(message.size)
		}
	}
	return block
}

// checkUnbroken makes sure that each block carries on from the one before, and places a last one that is empty.
func (s *blockScan) checkUnbroken(x *blockIndex) error {
	if x.blocks[0].bytes == 0 {
		return errors.New("the first block has no message")
	}
	if newest := x.newest(); newest.bytes == 0 {
		newest.last = x.blocks[len(x.blocks)-2].last
		newest.first = stamp{seq: newest.last.seq + 1}
	}
	for i := 1; i < len(x.blocks); i++ {
		if x.blocks[i].first.seq != x.blocks[i-1].last.seq+1 {
			return fmt.Errorf("there is a gap before block %d", x.blocks[i].number)
		}
	}
	if s.old != nil && s.old.newest().last.seq > x.newest().last.seq {
		return errors.New("the blocks end before the old index does")
	}
	return nil
}

// readSubject returns the one subject in the settings that JetStream keeps in a stream's folder.
func readSubject(streamFolder string) (string, error) {
	data, err := os.ReadFile(filepath.Join(streamFolder, "meta.inf"))
	if err != nil {
		return "", err
	}
	var settings struct {
		Subjects []string `json:"subjects"`
	}
	if err := json.Unmarshal(data, &settings); err != nil {
		return "", err
	}
	if len(settings.Subjects) != 1 {
		return "", errors.New("the stream has not one subject")
	}
	return settings.Subjects[0], nil
}
