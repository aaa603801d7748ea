package history

import (
	"slices"
	"strings"
)

// truth is a three-valued answer: whether something may be so, and whether it must be.
type truth struct{ may, must bool }

func certainly(so bool) truth { return truth{so, so} }

func (v truth) and(w truth) truth { return truth{v.may && w.may, v.must && w.must} }
func (v truth) or(w truth) truth  { return truth{v.may || w.may, v.must || w.must} }
func (v truth) not() truth        { return truth{!v.must, !v.may} }

// after returns what is so at an unknown moment between two times, given a write that makes it so or not so.
func (v truth) after(write Span, so bool, from, to Time) truth {
	switch {
	case write.Acked < from:
		return certainly(so)
	case write.Sent <= to:
		return truth{v.may || so, v.must && so}
	}
	return v
}

// on says whether a switch was on at an unknown moment between two times.
func (h *History) on(s Switch, from, to Time) truth {
	v := certainly(false)
	for _, change := range h.Switches[s] {
		v = v.after(change.Span, change.On, from, to)
	}
	return v
}

func (h *History) blocked(a, b string, from, to Time) truth {
	return h.on(Switch{Block, a, b}, from, to).or(h.on(Switch{Block, b, a}, from, to))
}

// deleted says whether the post was deleted at an unknown moment between two times.
func (p *Post) deleted(from, to Time) truth {
	if p.Deleted == nil {
		return certainly(false)
	}
	return truth{p.Deleted.Sent <= to, p.Deleted.Acked < from}
}

func (v Version) has(word string) bool { return slices.Contains(strings.Fields(v.Text), word) }

// has says whether the post, with its edits so far, had a word at an unknown moment between two times.
func (p *Post) has(word string, from, to Time) truth {
	v := certainly(p.Versions[0].has(word))
	for _, edit := range p.Versions[1:] {
		v = v.after(edit.Span, edit.has(word), from, to)
	}
	return v
}

// written returns the write that made an event, if there was one.
func (h *History) written(e Event) (Version, bool) {
	p := h.Posts[e.ID]
	switch {
	case p == nil || e.Version < 0 || e.Version > len(p.Versions) || e.Version == 0 && p.Deleted == nil:
		return Version{}, false
	case e.Version == 0:
		return Version{Span: *p.Deleted}, true
	default:
		return p.Versions[e.Version-1], true
	}
}

// matches says whether a stream's rule matched a version of a post.
func (h *History) matches(stream, word string, v Version) truth {
	return certainly(v.has(word)).and(h.on(Switch{Rule, stream, word}, v.Sent, v.Acked))
}

func (h *History) selects(stream string, v Version) truth {
	selected := certainly(h.Streams[stream].Firehose)
	for word := range strings.FieldsSeq(v.Text) {
		selected = selected.or(h.matches(stream, word, v))
	}
	return selected
}

// belongs says whether a source had an event, when it was read at an unknown moment between two times.
func (h *History) belongs(source Source, e Event, from, to Time) truth {
	p := h.Posts[e.ID]
	if e.Version == 0 {
		return certainly(source.Kind == OfStream && h.Streams[source.Name].Firehose)
	}
	var v truth
	switch source.Kind {
	case OfStream:
		v = h.selects(source.Name, p.Versions[e.Version-1])
	case OfAuthor:
		v = certainly(p.Author == source.Name)
	case OfSearch:
		v = p.has(source.Name, from, to)
	case OfHome:
		followed := h.on(Switch{Follow, source.Name, p.Author}, from, to).and(h.blocked(source.Name, p.Author, from, to).not())
		v = certainly(p.Author == source.Name).or(followed)
	case OfFeed:
		v = certainly(p.Feed == source.Name)
		for name, stream := range h.Streams {
			if stream.Feed == source.Name {
				v = v.or(h.selects(name, p.Versions[0]))
			}
		}
	}
	return v.and(p.deleted(from, to).not())
}
