package recordio

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// The layouts of what networks export: a list of objects inside something else.
var (
	// Each file of Twitter's archive is a script that assigns a list.
	twitterArchiveStart = regexp.MustCompile(`^\s*window\.YTD\.(\w+)\.part\d+\s*=\s*\[`)
	scriptUndecided     = regexp.MustCompile(`^\s*window\.[\w.]*\s*(=\s*)?$`)
	activityPubStart    = regexp.MustCompile(`^\s*\{\s*"@context"`)
)

// twitterPostParts are the parts of Twitter's archive that posts are made from.
var twitterPostParts = []string{"tweets", "tweet", "account", "note_tweet", "protected_history"}

// TwitterPart returns which part of Twitter's archive the input is, such as "tweets" or "account", or nothing.
// It is known once Next has been called.
func (r *Reader) TwitterPart() string { return r.twitterPart }

// findTwitterArchive moves to the first object of a file of Twitter's archive, if the input is one.
func (r *Reader) findTwitterArchive(head []byte) (found bool, err error) {
	start := twitterArchiveStart.FindSubmatch(head)
	if start == nil {
		return false, nil
	}
	r.twitterPart = string(start[1])
	// Other parts have the same shape, and hold what was not public.
	if r.posts && !slices.Contains(twitterPostParts, r.twitterPart) {
		return true, fault.New(fault.Malformed, "unknown_format",
			"this is %s of Twitter's archive, which is not read; give tweets.js", input.Quote(r.twitterPart))
	}
	r.startList(len(start[0]), false)
	return true, nil
}

// findOutbox moves to the first item of an ActivityPub collection, if the input is one.
func (r *Reader) findOutbox(head []byte) bool {
	if !activityPubStart.Match(head) {
		return false
	}
	offset, found := findOrderedItems(r.in)
	if found {
		r.startList(offset, true)
	}
	return found
}

// startList skips offset bytes, which have been peeked at, and has the objects of a list read from there.
func (r *Reader) startList(offset int, wrapped bool) {
	skipped, _ := r.in.Peek(offset)
	r.line += bytes.Count(skipped, []byte("\n"))
	_, _ = r.in.Discard(offset)
	r.document = true
	r.wrapped = wrapped
}

// findOrderedItems returns the offset of the first item of an ActivityPub collection, such as Mastodon's outbox.
// It consumes nothing. An outbox is one line of any length, so it cannot be read as a record.
func findOrderedItems(in *bufio.Reader) (offset int, found bool) {
	d := jsontext.NewDecoder(&peeker{in: in})
	if _, err := d.ReadToken(); err != nil {
		return 0, false
	}
	for d.PeekKind() == '"' {
		name, err := d.ReadToken()
		if err == nil && name.String() == "orderedItems" {
			list, err := d.ReadToken()
			return int(d.InputOffset()), err == nil && list.Kind() == '['
		}
		if err != nil || d.SkipValue() != nil {
			break
		}
	}
	return 0, false
}

// peeker reads ahead in a buffer without consuming it. It fails once the buffer is full.
type peeker struct {
	in     *bufio.Reader
	offset int
}

func (p *peeker) Read(dst []byte) (int, error) {
	ahead, err := p.in.Peek(max(p.offset+1, p.in.Buffered()))
	n := copy(dst, ahead[p.offset:])
	p.offset += n
	return n, err
}
