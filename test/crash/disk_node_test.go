//go:build linux

package crash_test

import (
	"context"
	"maps"
	"slices"
	"syscall"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// node answers the kernel's requests about one file of a disk.
type node struct {
	fusefs.Inode
	disk *disk
	file *file
}

func (n *node) lock() (unlock func()) {
	n.disk.mu.Lock()
	return n.disk.mu.Unlock
}

func (f *file) describe(attr *fuse.Attr) {
	attr.Mode = f.mode
	attr.Size = uint64(len(f.data))
	attr.Nlink = 1
}

func (n *node) inodeOf(ctx context.Context, f *file, out *fuse.EntryOut) *fusefs.Inode {
	f.describe(&out.Attr)
	return n.NewInode(ctx, &node{disk: n.disk, file: f}, fusefs.StableAttr{Mode: f.mode & syscall.S_IFMT, Ino: f.inode})
}

func (n *node) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fusefs.Inode, syscall.Errno) {
	defer n.lock()()
	if n.file.names[name] == nil {
		return nil, syscall.ENOENT
	}
	return n.inodeOf(ctx, n.file.names[name], out), 0
}

func (n *node) Readdir(context.Context) (fusefs.DirStream, syscall.Errno) {
	defer n.lock()()
	var entries []fuse.DirEntry
	for _, name := range slices.Sorted(maps.Keys(n.file.names)) {
		entries = append(entries, fuse.DirEntry{Name: name, Mode: n.file.names[name].mode, Ino: n.file.names[name].inode})
	}
	return fusefs.NewListDirStream(entries), 0
}

func (n *node) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fusefs.Inode, syscall.Errno) {
	defer n.lock()()
	n.file.names[name] = n.disk.newFile(mode | fuse.S_IFDIR)
	return n.inodeOf(ctx, n.file.names[name], out), 0
}

func (n *node) Create(
	ctx context.Context, name string, _, mode uint32, out *fuse.EntryOut,
) (*fusefs.Inode, fusefs.FileHandle, uint32, syscall.Errno) {
	defer n.lock()()
	n.file.names[name] = n.disk.newFile(mode | fuse.S_IFREG)
	return n.inodeOf(ctx, n.file.names[name], out), nil, fuse.FOPEN_KEEP_CACHE, 0
}

func (n *node) Unlink(_ context.Context, name string) syscall.Errno {
	defer n.lock()()
	if len(n.file.names[name].names) > 0 {
		return syscall.ENOTEMPTY
	}
	n.disk.room += int64(len(n.file.names[name].data))
	delete(n.file.names, name)
	return 0
}

func (n *node) Rmdir(ctx context.Context, name string) syscall.Errno { return n.Unlink(ctx, name) }

func (n *node) Rename(_ context.Context, name string, to fusefs.InodeEmbedder, newName string, _ uint32) syscall.Errno {
	defer n.lock()()
	names := to.(*node).file.names
	if replaced := names[newName]; replaced != nil && len(replaced.names) > 0 {
		return syscall.ENOTEMPTY
	}
	names[newName] = n.file.names[name]
	delete(n.file.names, name)
	return 0
}

func (n *node) Getattr(_ context.Context, _ fusefs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	defer n.lock()()
	n.file.describe(&out.Attr)
	return 0
}

func (n *node) Setattr(_ context.Context, _ fusefs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	defer n.lock()()
	if mode, given := in.GetMode(); given {
		n.file.mode = n.file.mode&syscall.S_IFMT | mode
	}
	if size, given := in.GetSize(); given {
		if int64(size) > int64(len(n.file.data))+n.disk.room {
			return syscall.ENOSPC
		}
		n.disk.resize(n.file, int(size))
	}
	n.file.describe(&out.Attr)
	return 0
}

func (*node) Open(context.Context, uint32) (fusefs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_KEEP_CACHE, 0
}

func (n *node) Read(_ context.Context, _ fusefs.FileHandle, into []byte, at int64) (fuse.ReadResult, syscall.Errno) {
	defer n.lock()()
	count := copy(into, n.file.data[min(int(at), len(n.file.data)):])
	return fuse.ReadResultData(into[:count]), 0
}

// Write is short when the disk fills, as a real one is.
func (n *node) Write(_ context.Context, _ fusefs.FileHandle, data []byte, at int64) (uint32, syscall.Errno) {
	defer n.lock()()
	if at >= int64(len(n.file.data))+n.disk.room {
		return 0, syscall.ENOSPC
	}
	n.disk.resize(n.file, max(len(n.file.data), int(at)+len(data)))
	n.file.firstChanged = min(n.file.firstChanged, int(at))
	return uint32(copy(n.file.data[at:], data)), 0
}

// Fsync also serves folders, and each write to a file that was opened with O_SYNC.
func (n *node) Fsync(context.Context, fusefs.FileHandle, uint32) syscall.Errno {
	path := n.Path(nil)
	defer n.lock()()
	if n.disk.allowSync == nil || n.disk.allowSync(path) {
		n.file.sync()
	}
	return 0
}

func (n *node) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	defer n.lock()()
	const blockBytes = 4096
	room := uint64(n.disk.room)
	if n.disk.hiddenRoom && room > 0 {
		room = plentyOfRoom
	}
	*out = fuse.StatfsOut{Bsize: blockBytes, Frsize: blockBytes, Blocks: plentyOfRoom / blockBytes, NameLen: 255}
	out.Bfree = room / blockBytes
	out.Bavail = out.Bfree
	return 0
}
