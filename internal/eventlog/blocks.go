package eventlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/durable"
)

// JetStream keeps a stream's messages in numbered block files. It syncs each write, but not the folder in which it
// has made a new block, nor the folders above that. A power cut could then lose a whole block of acknowledged
// messages. So a journal on the embedded server syncs those folders itself, before an append returns.

const (
	// blockBytes is the size past which JetStream starts a new block.
	blockBytes = 8 << 20
	// recordOverhead is more than JetStream stores beside a message: its subject, headers and checksum.
	recordOverhead = 256
	// blocksFolder is in each stream's folder.
	blocksFolder = "msgs"
)

// streamFolders are the folders of an embedded server's streams.
type streamFolders struct {
	// root has a folder for each stream.
	root       string
	syncFolder func(path string) error

	mu      sync.Mutex
	streams map[string]*blockFolder
}

func streamsRoot(storeDir string) string {
	return filepath.Join(storeDir, "jetstream", "$G", "streams")
}

func newStreamFolders(storeDir string) *streamFolders {
	return &streamFolders{
		root:       streamsRoot(storeDir),
		syncFolder: durable.SyncFolder,
		streams:    map[string]*blockFolder{},
	}
}

// syncRoot makes the folders that the server has made in storeDir last.
func (s *streamFolders) syncRoot() error {
	account := filepath.Dir(s.root)
	jetStream := filepath.Dir(account)
	return errors.Join(s.syncFolder(account), s.syncFolder(jetStream), s.syncFolder(filepath.Dir(jetStream)))
}

// of returns a stream's folder. It returns nil if s is nil, as it is for servers whose disks are their own affair.
func (s *streamFolders) of(stream string) *blockFolder {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[stream] == nil {
		s.streams[stream] = &blockFolder{path: filepath.Join(s.root, stream, blocksFolder), syncFolder: s.syncFolder}
	}
	return s.streams[stream]
}

// distrust has each folder synced at its next append, since a recovery may have replaced an empty block.
func (s *streamFolders) distrust() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.streams {
		f.distrusted.Store(true)
	}
}

// blockFolder keeps the names of one stream's blocks on disk. A nil one does nothing.
type blockFolder struct {
	path       string
	syncFolder func(path string) error
	// distrusted is set without the lock, which a request may hold while it waits for the server.
	distrusted atomic.Bool

	mu sync.Mutex
	// synced is the number of the newest block whose name is on disk, or 0 before the first look.
	synced int
	// room is how many more bytes are sure to fit in that block. While it lasts, an append needs no system call.
	room int64
}

// appended returns once the block that holds a message of that size, which has just been stored, has a durable name.
func (f *blockFolder) appended(size int) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.distrusted.Swap(false) {
		f.synced = 0
		f.room = 0
	}
	f.room -= int64(size) + recordOverhead
	if f.room > 0 {
		return nil
	}
	return f.syncNewBlock()
}

// change runs a request other than an append, such as a purge, which may start a block or replace the whole folder.
// An append that lands there meanwhile waits for it.
func (f *blockFolder) change(request func() error) error {
	if f == nil {
		return request()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := request(); err != nil {
		f.room = 0 // it may have been carried out
		return err
	}
	return f.syncNewBlock()
}

// syncNewBlock syncs the folder and its parents if there is a new block.
func (f *blockFolder) syncNewBlock() error {
	f.room = 0
	newest, size, err := f.newestBlock()
	if err != nil {
		return fmt.Errorf("finding the newest block: %w", err)
	}
	if newest != f.synced {
		stream := filepath.Dir(f.path)
		if err := errors.Join(f.syncFolder(f.path), f.syncFolder(stream), f.syncFolder(filepath.Dir(stream))); err != nil {
			return err
		}
		f.synced = newest
	}
	// Only half is counted on, since JetStream also writes records of its own.
	f.room = (blockBytes - size) / 2
	return nil
}

// newestBlock lists the folder, which may be long, only if the synced block is no longer the last.
func (f *blockFolder) newestBlock() (number int, size int64, err error) {
	info, err := os.Stat(blockPath(f.path, f.synced))
	if _, nextErr := os.Stat(blockPath(f.path, f.synced+1)); err == nil && errors.Is(nextErr, fs.ErrNotExist) {
		return f.synced, info.Size(), nil
	}
	numbers, err := listBlocks(f.path)
	if err != nil {
		return 0, 0, err
	}
	if len(numbers) > 0 {
		number = numbers[len(numbers)-1]
	}
	info, err = os.Stat(blockPath(f.path, number))
	if err != nil {
		return 0, 0, err
	}
	return number, info.Size(), nil
}

// listBlocks returns the numbers of the blocks in a folder, in order.
func listBlocks(folder string) (numbers []int, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".blk")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func blockPath(folder string, number int) string {
	return filepath.Join(folder, strconv.Itoa(number)+".blk")
}
