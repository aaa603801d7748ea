package notification

import (
	"context"
	"iter"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

const (
	// A reader's steps grow from firstStep acts to lastStep.
	firstStep, lastStep = 24, 512
	// manyRepeats acts of one group or actor are read in vain before the source is told to leave the rest out. So a
	// million reactions to one post cost little more than a hundred.
	manyRepeats = 48
)

// reader gives the acts of one source that the filter admits: all those of one group, or else the first of each.
type reader struct {
	*inbox
	source source
	which  selection
	// rest is what has yet to be read, unless it has ended.
	rest    eventlog.Span
	ended   bool
	step    int
	pending []act
	// These count the acts that have been met.
	byGroup map[Group]int
	byActor map[string]int
}

// newReader returns a reader of one group, or of all if only is the zero value.
func (in *inbox) newReader(source source, only Group, span eventlog.Span) *reader {
	return &reader{
		inbox:   in,
		source:  source,
		which:   selection{only: only},
		rest:    span,
		ended:   span.After >= span.Before-1,
		step:    firstStep,
		byGroup: map[Group]int{},
		byActor: map[string]int{},
	}
}

func (r *reader) next(ctx context.Context) (a act, found bool, err error) {
	for err == nil && !found {
		if len(r.pending) > 0 {
			a = r.pending[0]
			r.pending = r.pending[1:]
			found, err = r.takes(ctx, &a)
		} else if r.ended {
			break
		} else {
			err = r.fill(ctx)
		}
	}
	return a, found, err
}

func (r *reader) takes(ctx context.Context, a *act) (bool, error) {
	verdict, err := r.admit(ctx, a)
	switch {
	case err != nil || verdict == notThisAct:
		return false, err
	case verdict == notThisActor:
		r.byActor[a.actor]++
		if r.byActor[a.actor] == manyRepeats {
			r.which.exceptActors = append(r.which.exceptActors, a.actor)
		}
		return false, nil
	case r.which.only.Type != "":
		if verdict == notThisGroup {
			r.pending = nil
			r.ended = true
		}
		return verdict == admitted && a.group == r.which.only, nil
	case !a.typ.isGrouped():
		return true, nil
	}
	r.byGroup[a.group]++
	met := r.byGroup[a.group]
	if met == manyRepeats {
		r.which.exceptGroups = append(r.which.exceptGroups, a.group)
	}
	return verdict == admitted && met == 1, nil
}

// fill reads one step. It stops where the period of a group that is left out ends, as the same post may have another
// group beyond.
func (r *reader) fill(ctx context.Context) (err error) {
	r.which.exceptGroups = slices.DeleteFunc(r.which.exceptGroups, func(g Group) bool {
		left := g.within(r.rest)
		return left.After >= left.Before-1
	})
	part := r.rest
	for _, g := range r.which.exceptGroups {
		part = g.within(part)
	}
	r.pending, err = r.source(ctx, &r.which, part, r.step)
	switch {
	case err != nil:
		return err
	case len(r.pending) >= r.step:
		r.rest = r.rest.Past(r.pending[len(r.pending)-1].key)
		r.step = min(2*r.step, lastStep)
	case part == r.rest:
		r.ended = true
	case part.Forward:
		r.rest.After = part.Before - 1
	default:
		r.rest.Before = part.After + 1
	}
	return ctx.Err()
}

// groups yields, in a span's order, the first act there of each group.
func (in *inbox) groups(ctx context.Context, span eventlog.Span) iter.Seq2[act, error] {
	type head struct {
		act
		from *reader
	}
	return func(yield func(act, error) bool) {
		var heads []head
		advance := func(r *reader) bool {
			a, found, err := r.next(ctx)
			if err != nil {
				yield(act{}, err)
			} else if found {
				heads = append(heads, head{a, r})
			}
			return err == nil
		}
		for _, source := range in.sources() {
			if !advance(in.newReader(source, Group{}, span)) {
				return
			}
		}
		for len(heads) > 0 {
			first := 0
			for i := range heads {
				if heads[i].key < heads[first].key == span.Forward {
					first = i
				}
			}
			h := heads[first]
			heads = slices.Delete(heads, first, first+1)
			if !yield(h.act, nil) || !advance(h.from) {
				return
			}
		}
	}
}

// actsOf returns a group's first acts in a span.
func (in *inbox) actsOf(ctx context.Context, g Group, span eventlog.Span, limit int) (acts []act, err error) {
	for r := in.newReader(in.sourceOf(g.Type), g, span); len(acts) < limit; {
		a, found, err := r.next(ctx)
		if !found {
			return acts, err
		}
		acts = append(acts, a)
	}
	return acts, nil
}
