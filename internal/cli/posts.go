package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// A chunk of records is passed on once it reaches one of these.
const (
	chunkLines = 512
	chunkBytes = 64 << 10
)

var (
	// twitterPostFiles are the scripts of Twitter's archive that public posts are read from. The others hold direct
	// messages, likes and the like.
	twitterPostFiles = regexp.MustCompile(`^(account|note-tweet|protected-history|tweets?)(-part\d+)?\.js$`)
	tweetsFile       = regexp.MustCompile(`^tweets?(-part\d+)?\.js$`)
	// exportExtras are the other files and folders that Twitter's and Mastodon's archives have beside their posts.
	exportExtras = regexp.MustCompile(`(^|/)((actor|likes|bookmarks)\.json$|(assets|media_attachments|\w+_media)/)`)
)

// mayHoldPosts chooses the files of an archive to read posts from.
func mayHoldPosts(member string) bool {
	if strings.HasSuffix(member, ".js") && !twitterPostFiles.MatchString(path.Base(member)) {
		return false
	}
	return !exportExtras.MatchString(member)
}

// withProtectionHistory puts before each tweets.js of an unpacked archive the file beside it that says whether the
// account is protected. Without that, a protected account's posts would be taken as public.
func withProtectionHistory(files []string) (all []string) {
	for _, name := range files {
		history := filepath.Join(filepath.Dir(name), "protected-history.js")
		if _, err := os.Stat(history); err == nil && tweetsFile.MatchString(filepath.Base(name)) {
			all = append(all, history)
		}
		all = append(all, name)
	}
	return all
}

// postReader reads the files of posts that one command was given.
type postReader struct {
	format network.Format
	// hasAuthor is set if the command names the author of an archive's posts.
	hasAuthor bool
	// needsVisibility is set if the command stores an archive's posts, and does not say who may see them.
	needsVisibility bool
	// unpacked is set if a tweets.js lies among the other files of its archive.
	unpacked bool
	// exports allows lines as long as an exported post may be.
	exports bool
	twitter network.TwitterArchive
}

// read passes on a file's records in chunks, each as soon as reading more might have to wait. take may keep them.
func (r *postReader) read(in *inputFile, take func([]recordio.Record) error) error {
	c := chunker{take: take}
	records, err := recordio.NewPostReader(in, r.format == network.Feed, c.flush)
	if err == nil && r.exports {
		records.AllowExports()
	}
	for err == nil {
		err = r.readRecord(records, &c)
	}
	flushErr := c.flush()
	if errors.Is(err, io.EOF) {
		return flushErr
	}
	return in.failed(err)
}

func (r *postReader) readRecord(records *recordio.Reader, c *chunker) error {
	record, err := records.Next()
	if err != nil {
		return err
	}
	if part := records.TwitterPart(); part != "" && record.Err == nil {
		record.Data = r.twitter.Join(part, record.Data)
		if record.Data == nil {
			return nil
		}
		if !r.hasAuthor && !r.twitter.HasAuthor() {
			return network.ErrNoAuthor
		}
		if r.needsVisibility && (r.unpacked || r.twitter.HasAuthor()) && !r.twitter.HasVisibility() {
			return network.ErrNoVisibility
		}
	}
	return c.add(record)
}

// chunker copies records into chunks.
type chunker struct {
	take    func([]recordio.Record) error
	records []recordio.Record
	data    []byte
}

func (c *chunker) add(record recordio.Record) error {
	if c.records == nil {
		c.records = make([]recordio.Record, 0, chunkLines)
		c.data = make([]byte, 0, chunkBytes+chunkBytes/8)
	}
	c.data = append(c.data, record.Data...)
	record.Data = c.data[len(c.data)-len(record.Data):]
	c.records = append(c.records, record)
	if len(c.records) == chunkLines || len(c.data) >= chunkBytes {
		return c.flush()
	}
	return nil
}

func (c *chunker) flush() error {
	full := c.records
	c.records = nil
	c.data = nil
	if full == nil {
		return nil
	}
	return c.take(full)
}

// warnOfIgnored names the fields of native posts that were not understood.
func (t Terminal) warnOfIgnored(fields []string) {
	if len(fields) > 0 {
		t.notef("warning: these fields are unknown, and were ignored: %q. A post's words go in \"text\", "+
			"its time in \"created_at\", and fields of your own in \"meta\"", fields)
	}
}

func send[T any](ctx context.Context, queue chan<- T, value T) error {
	select {
	case queue <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
