//go:build linux

package crash_test

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
)

const plentyOfRoom = 1 << 40

// disk is a file system in memory that promises no more than POSIX does. A file's bytes last once the file has been
// synced, and a name once its folder has. A real one such as ext4 keeps more, and so hides a missing fsync.
//
// Only other processes may use its files, since this one could wait for itself.
type disk struct {
	t       *testing.T
	path    string
	mounted *fuse.Server

	mu     sync.Mutex
	root   *file
	inodes uint64
	// room is how many more bytes can be written. If it is hidden, the disk claims to have plenty until it is full, as
	// if another program were about to fill it.
	room       int64
	hiddenRoom bool
	// allowSync is asked before each fsync. If it says no, the call succeeds and does nothing.
	allowSync func(path string) bool
}

// file is a file or a folder, as programs see it and as it was last synced.
type file struct {
	inode uint64
	mode  uint32
	data  []byte
	names map[string]*file

	syncedData  []byte
	syncedNames map[string]*file
	// firstChanged is where data may first differ from syncedData.
	firstChanged int
}

// newDisk mounts a disk. Its folder "data" has the files, unless they are nil.
func newDisk(t *testing.T, files fs.FS) *disk {
	d := &disk{t: t, path: t.TempDir(), room: plentyOfRoom}
	d.root = d.newFile(fuse.S_IFDIR | 0o700)
	if files != nil {
		d.root.names["data"] = d.copyOf(files, ".", true)
		d.root.sync()
	}
	// A container may lack the device, which nothing that CI installs can make up for.
	_, noDevice := os.Stat("/dev/fuse")
	if err := d.mount(); err != nil && (noDevice != nil || os.Getenv("MILLRACE_TEST_ALL") == "") {
		t.Skipf("cannot mount a file system with FUSE: %v", err)
	} else {
		require.NoError(t, err)
	}
	t.Cleanup(d.unmount)
	return d
}

func (d *disk) newFile(mode uint32) *file {
	d.inodes++
	return &file{inode: d.inodes, mode: mode, names: map[string]*file{}}
}

func (d *disk) copyOf(files fs.FS, name string, isFolder bool) *file {
	if !isFolder {
		f := d.newFile(fuse.S_IFREG | 0o600)
		var err error
		f.data, err = fs.ReadFile(files, name)
		require.NoError(d.t, err)
		f.sync()
		return f
	}
	f := d.newFile(fuse.S_IFDIR | 0o700)
	entries, err := fs.ReadDir(files, name)
	require.NoError(d.t, err)
	for _, entry := range entries {
		f.names[entry.Name()] = d.copyOf(files, path.Join(name, entry.Name()), entry.IsDir())
	}
	f.sync()
	return f
}

func (d *disk) mount() (err error) {
	// Nothing changes behind the kernel's back, so it may cache all that it likes.
	long := time.Hour
	d.mounted, err = fusefs.Mount(d.path, &node{disk: d, file: d.root}, &fusefs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true, DisableXAttrs: true},
		EntryTimeout: &long,
		AttrTimeout:  &long,
		UID:          uint32(os.Getuid()),
		GID:          uint32(os.Getgid()),
	})
	return err
}

func (d *disk) unmount() {
	require.Eventually(d.t, func() bool { return d.mounted.Unmount() == nil }, patience, time.Millisecond)
}

func (d *disk) change(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func (d *disk) setRoom(bytes int64) { d.change(func() { d.room = bytes }) }

func (d *disk) onSync(allow func(path string) bool) { d.change(func() { d.allowSync = allow }) }

// cutPower throws away all that was not synced. No process may be using the disk. If luck is not nil, about half of the
// files and folders have been written back meanwhile, the files only in part.
func (d *disk) cutPower(luck *rand.Rand) {
	d.unmount()
	d.change(func() { d.root = d.survivorOf(d.root, luck) })
	require.NoError(d.t, d.mount())
}

func (d *disk) survivorOf(f *file, luck *rand.Rand) *file {
	survivor := d.newFile(f.mode)
	survivor.data = slices.Clone(f.syncedData)
	names := f.syncedNames
	if luck != nil && luck.IntN(2) == 0 {
		names = f.names
		written := f.firstChanged + luck.IntN(len(f.data)-f.firstChanged+1)
		survivor.data = slices.Concat(f.data[:written], f.syncedData[min(written, len(f.syncedData)):])
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		survivor.names[name] = d.survivorOf(names[name], luck)
	}
	survivor.sync()
	return survivor
}

func (f *file) sync() {
	f.syncedData = append(f.syncedData[:f.firstChanged], f.data[f.firstChanged:]...)
	f.firstChanged = len(f.data)
	f.syncedNames = maps.Clone(f.names)
}

// resize is called with the lock held. It gives a file as much of a size as there is room for.
func (d *disk) resize(f *file, size int) {
	size = int(min(int64(size), int64(len(f.data))+d.room))
	d.room -= int64(size - len(f.data))
	f.firstChanged = min(f.firstChanged, size)
	f.data = append(f.data[:min(size, len(f.data))], make([]byte, max(0, size-len(f.data)))...)
}
