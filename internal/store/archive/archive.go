// Package archive keeps old posts in compressed, checksummed files, in a folder or on S3.
//
// A file is a run of blocks and never changes. It has no index: the caller
// remembers which block holds which record, so a lookup is one ranged read.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/pack"
)

const (
	cacheBytes  = 16 << 20
	readTimeout = 5 * time.Second
	// writeTimeout lets the largest file through a slow link.
	writeTimeout = 10 * time.Minute
	// recordOverhead is about what a Record takes in memory beside its body.
	recordOverhead = 48
)

// ErrMissing means that a file is not in the archive.
var ErrMissing = errors.New("the file is missing from the archive")

// Record is one version of one post.
type Record struct {
	Key     int64
	Version int
	Body    []byte
}

// Block says where some records lie.
type Block struct {
	File           string
	Offset, Length int64
}

// storage holds whole files by name.
type storage interface {
	// put is atomic, and durable when it returns.
	put(ctx context.Context, name string, data []byte) error
	// get fills dst. It returns ErrMissing, or pack.ErrDamaged if the file ends too soon.
	get(ctx context.Context, name string, offset int64, dst []byte) error
	// remove succeeds if there is no such file.
	remove(ctx context.Context, name string) error
	// hasFile reports whether the name of any file, outside subfolders, ends in suffix.
	hasFile(ctx context.Context, suffix string) (bool, error)
}

// Archive is safe for concurrent use, as long as one name is not written or deleted by two callers at once.
type Archive struct {
	storage storage
	codec   *codec
	cache   caching.Cache[Block, []Record]

	failedReads, failedWrites, failedDeletes atomic.Uint64
}

// Open takes a folder's path, a file:// URL, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME.
// It makes no request and no folder. Its errors never repeat the location, which may hold a secret.
func Open(_ context.Context, location string) (*Archive, error) {
	storage, err := openStorage(location)
	if err != nil {
		return nil, fmt.Errorf("the archive's location: %w", err)
	}
	codec, err := newCodec()
	if err != nil {
		return nil, err
	}
	cache := caching.New(&otter.Options[Block, []Record]{
		MaximumWeight: cacheBytes,
		Weigher:       weigh,
	})
	return &Archive{storage: storage, codec: codec, cache: cache}, nil
}

func openStorage(location string) (storage, error) {
	if location == "" {
		return nil, errors.New("it is empty")
	}
	if !strings.Contains(location, "://") {
		return folder(location), nil
	}
	u, err := url.Parse(location)
	switch {
	case err != nil:
		return nil, errors.New(`it is not a valid URL; if it holds a secret, percent-encode that ("/" is %2F)`)
	case u.Scheme == "s3":
		return openBucket(u)
	case u.Scheme != "file":
		return nil, errors.New("give a folder's path, or s3://BUCKET/PREFIX?endpoint=URL")
	case u.Path == "" || u.Host != "" && u.Host != "localhost":
		return nil, errors.New("a file URL has three slashes, as in file:///var/archive")
	}
	return folder(filepath.FromSlash(u.Path)), nil
}

func weigh(_ Block, records []Record) uint32 {
	size := 0
	for _, r := range records {
		size += len(r.Body) + recordOverhead
	}
	return uint32(size)
}

// Write stores records, in order, as one file that is durable on return. counts[i] is how many of them
// blocks[i] holds. A name may have slashes. Writing it again, as after a crash, replaces the file.
func (a *Archive) Write(ctx context.Context, name string, records []Record) (blocks []Block, counts []int, err error) {
	var file []byte
	for len(records) > 0 {
		start := len(file)
		var count int
		file, count, err = a.codec.appendBlock(file, records)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, fmt.Errorf("writing %s to the archive: %w", name, err)
		}
		blocks = append(blocks, Block{name, int64(start), int64(len(file) - start)})
		counts = append(counts, count)
		records = records[count:]
	}
	if err := a.Put(ctx, name, file); err != nil {
		return nil, nil, err
	}
	return blocks, counts, nil
}

// Put stores a whole file, such as one that [Archive.Copy] read from another archive. It is durable on return.
func (a *Archive) Put(ctx context.Context, name string, file []byte) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := checkName(name)
	if err == nil {
		err = a.storage.put(ctx, name, file)
		a.forget(name)
	}
	if err != nil {
		countFailure(&a.failedWrites, err)
		return fmt.Errorf("writing %s to the archive: %w", name, err)
	}
	return nil
}

// Read returns a block's records, which readers share and must not change.
// Its error wraps ErrMissing, pack.ErrDamaged or pack.ErrNewer where that is the cause.
func (a *Archive) Read(ctx context.Context, b Block) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Others may be waiting for the same load, so one reader's leaving does not end it.
	records, err := a.cache.Get(context.WithoutCancel(ctx), b, otter.LoaderFunc[Block, []Record](a.load))
	if err != nil {
		countFailure(&a.failedReads, err)
		return nil, fmt.Errorf("reading %s from the archive, at byte %d: %w", b.File, b.Offset, err)
	}
	return records, nil
}

func (a *Archive) load(ctx context.Context, b Block) ([]Record, error) {
	if checkName(b.File) != nil || b.Offset < 0 || b.Length <= 0 || b.Length > maxBlockBytes {
		return nil, pack.ErrDamaged
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	data := make([]byte, b.Length)
	if err := a.storage.get(ctx, b.File, b.Offset, data); err != nil {
		return nil, err
	}
	return a.codec.decodeBlock(data)
}

// ReadAt fills dst with a file's bytes as they are stored, from an offset on. Its errors are those of Read.
func (a *Archive) ReadAt(ctx context.Context, name string, offset int64, dst []byte) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := a.storage.get(ctx, name, offset, dst); err != nil {
		countFailure(&a.failedReads, err)
		return fmt.Errorf("reading %s from the archive: %w", name, err)
	}
	return nil
}

// Copy passes on the first size bytes of a file as they are stored, in chunks of up to chunkBytes.
// It checks each block, so that no copy of a damaged file can pass for a good one.
func (a *Archive) Copy(ctx context.Context, name string, size int64, chunkBytes int, each func([]byte) error) error {
	var unchecked []byte
	buffer := make([]byte, min(size, int64(chunkBytes)))
	for offset := int64(0); offset < size; {
		chunk := buffer[:min(size-offset, int64(chunkBytes))]
		err := a.ReadAt(ctx, name, offset, chunk)
		if err != nil {
			return err
		}
		offset += int64(len(chunk))
		unchecked, err = a.codec.checkBlocks(append(unchecked, chunk...))
		if err == nil && offset == size && len(unchecked) > 0 {
			err = pack.ErrDamaged
		}
		if err != nil {
			countFailure(&a.failedReads, err)
			return fmt.Errorf("reading %s from the archive: %w", name, err)
		}
		if err := each(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a file, and whatever an interrupted Write left of it. It succeeds if there is none.
func (a *Archive) Delete(ctx context.Context, name string) error {
	err := checkName(name)
	if err == nil {
		err = a.storage.remove(ctx, name)
		a.forget(name)
	}
	if err != nil {
		countFailure(&a.failedDeletes, err)
		return fmt.Errorf("deleting %s from the archive: %w", name, err)
	}
	return nil
}

func (a *Archive) forget(name string) {
	for b := range a.cache.Keys() {
		if b.File == name {
			a.cache.Invalidate(b)
		}
	}
}

func checkName(name string) error {
	if name == "." || !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.HasSuffix(name, durable.TempSuffix) {
		return errors.New("that cannot be the name of an archive file")
	}
	return nil
}
