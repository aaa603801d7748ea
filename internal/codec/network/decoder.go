package network

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

// Decoder reads records. It serves one goroutine, and its zero value detects each record's format.
type Decoder struct {
	Format Format
	// Origin names the sender, for ids that mean something only there.
	Origin string
	// FeedURL is where a feed was fetched from. Without it, a feed is known by what it says of itself.
	FeedURL string
	// Author, if it is set, is the id of the author of the posts in Twitter's archive or in an outbox.
	Author string
	// Visibility, if it is set, is that of the posts in Twitter's archive.
	Visibility post.Visibility
	// Ignored collects the unknown fields of the native posts that have been read.
	Ignored input.Ignored

	events  []Event
	reading Format
	native  native.Decoder
	post    post.Post
	// foreign is set while the records are not native. It only chooses what is tried first.
	foreign     bool
	fields      jsontext.Decoder
	input       bytes.Buffer
	fieldReader fieldReader
	budget      memoryBudget
	resyncs     resyncs
}

// Decode returns at least one event for a record. They are valid until the next call, and for as long as its bytes are.
func (d *Decoder) Decode(record recordio.Record) []Event {
	clear(d.events)
	d.events = d.events[:0]
	d.budget = 0
	if record.Err == nil {
		record.Err = d.decode(record.Data, &d.post, true)
	}
	if record.Err != nil {
		d.events = append(d.events[:0], Event{Kind: Broken, Err: record.Err})
	} else if len(d.events) == 0 {
		d.events = append(d.events, Event{Format: d.reading})
	}
	return d.events
}

// decode adds the events of one JSON value or document. A native post is read into p. Only the outermost value may be
// a list.
func (d *Decoder) decode(data []byte, p *post.Post, outermost bool) error {
	auto := d.Format == "" || d.Format == Auto
	// Native is tried first, so that such a post is parsed only once. Its unknown fields show whether it is another format.
	if d.Format == Native || auto && !d.foreign {
		err := d.native.Decode(data, p)
		if err == nil && (!auto || !slices.ContainsFunc(d.native.Unknown(), isForeignField)) {
			d.emitNative(p, data)
			return nil
		}
	}
	f, elements := d.detect(data)
	if f == list && outermost {
		if err := checkJSON(data); err != nil {
			return err
		}
		if err := unmarshal(data, new(jsontext.Value)); err != nil {
			return err
		}
		return d.each(elements, func(element []byte) error { return d.decode(element, new(post.Post), false) })
	}
	if !auto && f.family() != d.Format {
		f = d.Format
	}
	var err error
	d.foreign = f != Native && f != list
	if d.foreign {
		before := len(d.events)
		err = cmp.Or(d.decodeAs(f, data), d.budget.err())
		if err == nil && (!auto || !d.isNativeAfterAll(data, d.events[before:])) {
			return nil
		}
		d.events = d.events[:before]
		if _, isSyntax := errors.AsType[input.SyntaxError](err); err != nil && !isSyntax {
			err = fmt.Errorf("read as %s: %w", f, err)
		}
		if !auto {
			return err
		}
	}
	// An app's own post may have a field that looks like a network's.
	if nativeErr := d.native.Decode(data, p); nativeErr != nil {
		return cmp.Or(err, nativeErr)
	}
	d.emitNative(p, data)
	d.foreign = false
	return nil
}

func isForeignField(name string) bool { return formatOwningField(name) != "" }

func (d *Decoder) emitNative(p *post.Post, data []byte) {
	d.Ignored.Add(d.native.Unknown()...)
	d.events = append(d.events, Event{Kind: Posted, Format: Native, Post: p, Original: data})
}

// isNativeAfterAll reports whether a record that was read as X's, or as a notice, is a native post after all.
func (d *Decoder) isNativeAfterAll(data []byte, events []Event) bool {
	if len(events) != 1 || events[0].notPublic {
		return false
	}
	e := &events[0]
	if e.HasPost() && (e.Format != X || e.Post.Author.Handle != "") || !bytes.Contains(data, []byte(`"author"`)) {
		return false
	}
	err := d.native.Decode(data, new(post.Post))
	_, nearMiss := errors.AsType[*input.NearMissError](err)
	return err == nil || nearMiss
}

func (d *Decoder) decodeAs(f Format, data []byte) error {
	if f == XPosts || f == XUsers {
		f = X
	}
	d.reading = f.family()
	if f == Twitter {
		return d.twitter(data)
	}
	if f != Feed || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) {
		if err := checkJSON(data); err != nil {
			return err
		}
	}
	switch f {
	case X:
		return d.x(data)
	case Gnip:
		return d.gnip(data)
	case Jetstream:
		return d.jetstream(data)
	case Mastodon:
		return d.mastodon(data)
	case twitterArchive:
		return d.archivedTweet(data)
	case activityPub:
		return d.activity(data)
	case getStream:
		return errGetStream
	default:
		return d.feed(data)
	}
}

// each reads the elements of a JSON array. One that is broken does not harm the others.
func (d *Decoder) each(array []byte, read func(element []byte) error) error {
	var elements []jsontext.Value
	if err := unmarshal(array, &elements); err != nil {
		return err
	}
	if len(d.events)+len(elements) > maxPosts {
		return tooManyPosts()
	}
	d.events = slices.Grow(d.events, len(elements))
	for i, element := range elements {
		err := read(element)
		if overLimit := d.budget.err(); overLimit != nil {
			return overLimit
		}
		if err != nil {
			d.events = append(d.events, Event{Kind: Broken, Err: fmt.Errorf("item %d: %w", i+1, err)})
		}
	}
	return nil
}

// emit adds an event of the format that is being read, or the reason why it is past a limit.
func (d *Decoder) emit(e Event) {
	e.Format = d.reading
	err := errors.Join(
		input.CheckID("the id", e.ID),
		input.CheckID("the id", e.Target),
		input.CheckID("the id", e.Alias),
		input.CheckID("the id", e.ParentAlias),
	)
	if err == nil && e.HasPost() {
		if err = native.CheckLimits(e.Post); err != nil {
			err = fmt.Errorf("post %s: %w", input.Quote(cmp.Or(e.Post.Title, e.Post.ID)), err)
		}
	}
	if err != nil {
		e = Event{Kind: Broken, Format: e.Format, Err: err, Micros: e.Micros}
	}
	d.events = append(d.events, e)
}
