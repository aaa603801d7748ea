package cli

import (
	"context"
	"runtime"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
)

// Match matches files of posts against a file of rules, without a server.
type Match struct {
	Rules string
	// Lists are each NAME=FILE.
	Lists  []string
	Posts  []string
	Format network.Format
	// Author is given to the posts of Twitter's archive and of Mastodon's outbox.
	Author string
	// IDs prints ids in place of whole posts and rules.
	IDs bool
	// Strict fails the command if any line is bad. Stats prints timings and counts at the end.
	Strict, Stats bool
}

const (
	// A worker hands over its output at this size, so that memory stays flat however many rules match.
	outputBytes = 256 << 10
	// The index is tuned after this many posts, and then each time their number has grown by tuneFactor.
	firstTune  = 8192
	tuneFactor = 64
)

// lineBatch is a run of input lines on its way through a worker to the output.
type lineBatch struct {
	in      *inputFile
	records []recordio.Record
	output  chan []byte
	// The worker has set these by the time that it closes output.
	bad      []input.LineError
	warnings []lineMessage
	skipped  int
}

// matchRun reads on one goroutine, matches on one for each core, and writes on another in the input's order.
type matchRun struct {
	Match
	terminal      Terminal
	rules         *ruleSet
	work, ordered chan *lineBatch
	spare         chan []byte
	bad, skipped  int
}

// Run carries out the command.
func (m Match) Run(ctx context.Context, t Terminal) error {
	started := time.Now()
	lists, err := t.loadLists(m.Lists)
	if err != nil {
		return err
	}
	rules, err := t.loadRules(m.Rules, lists, m.IDs)
	if err != nil {
		return err
	}
	loaded := time.Now()

	workers := make([]matchWorker, runtime.GOMAXPROCS(0))
	run := &matchRun{
		Match:    m,
		terminal: t,
		rules:    rules,
		work:     make(chan *lineBatch, 4*len(workers)),
		ordered:  make(chan *lineBatch, 4*len(workers)),
		spare:    make(chan []byte, 16*len(workers)),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return run.read(ctx) })
	group.Go(run.write)
	for i := range workers {
		workers[i] = matchWorker{
			run:     run,
			matcher: rules.index.NewMatcher(),
			decoder: network.Decoder{Format: m.Format, Author: m.Author},
		}
		group.Go(func() error { return workers[i].serve(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}

	var total match.Work
	var ignored input.Ignored
	for i := range workers {
		total = total.Plus(workers[i].matcher.Work())
		ignored.Add(workers[i].decoder.Ignored...)
	}
	t.warnOfIgnored(ignored)
	if m.Stats {
		size := rules.index.Size()
		t.notef(`{"rules":%d,"unique_rules":%d,"load_seconds":%.3f,"posts":%d,"skipped":%d,"bad_lines":%d,`+
			`"match_seconds":%.3f,"candidates":%d,"evaluated":%d,"matches":%d}`,
			size.Rules, size.UniqueRules, loaded.Sub(started).Seconds(), total.Posts, run.skipped, run.bad,
			time.Since(loaded).Seconds(), total.Candidates, total.Evaluated, total.Matches)
	}
	return badLines("post", int(total.Posts)+run.skipped, run.bad, m.Strict)
}

func (r *matchRun) buffer() []byte {
	select {
	case b := <-r.spare:
		return b[:0]
	default:
		return make([]byte, 0, outputBytes/2)
	}
}

func (r *matchRun) recycle(b []byte) {
	select {
	case r.spare <- b:
	default:
	}
}

func (r *matchRun) read(ctx context.Context) error {
	var tuning sync.WaitGroup
	defer tuning.Wait()
	defer close(r.work)
	defer close(r.ordered)
	files := fileSet{names: r.Posts, activity: "Matching", wants: mayHoldPosts}
	if IsTerminal(r.terminal.Out) {
		files.activity = "" // the matches themselves show progress
	}
	posts := &postReader{format: r.Format, hasAuthor: r.Author != ""}
	lines := 0
	tuneAt := firstTune
	return r.terminal.eachFile(files, func(in *inputFile) error {
		return posts.read(in, func(records []recordio.Record) error {
			batch := &lineBatch{in: in, records: records, output: make(chan []byte, 1)}
			// Workers first: the writer must never wait for a batch that no worker will get.
			if err := send(ctx, r.work, batch); err != nil {
				return err
			}
			lines += len(records)
			if lines >= tuneAt {
				tuneAt *= tuneFactor
				tuning.Go(r.rules.index.Tune)
			}
			return send(ctx, r.ordered, batch)
		})
	})
}

func (r *matchRun) write() error {
	for batch := range r.ordered {
		for output := range batch.output {
			if _, err := r.terminal.Out.Write(output); err != nil {
				return err
			}
			r.recycle(output)
		}
		for _, bad := range batch.bad {
			batch.in.report(bad.Line, bad.Err.Error())
		}
		for _, warning := range batch.warnings {
			batch.in.warn(warning.Line, warning.Reason)
		}
		r.bad += len(batch.bad)
		r.skipped += batch.skipped
	}
	return nil
}

type matchWorker struct {
	run     *matchRun
	matcher *match.Matcher
	decoder network.Decoder
	encoder native.Encoder
	// pending are the matches of the last line in the output, which still lacks their labels. Those are fetched from memory
	// while the next post is matched.
	ids, pending []match.ID
}

func (w *matchWorker) serve(ctx context.Context) (err error) {
	for batch := range w.run.work {
		output := w.run.buffer()
		for _, record := range batch.records {
			events := w.decoder.Decode(record)
			for i := 0; i < len(events) && err == nil; i++ {
				e := &events[i]
				if e.HasPost() {
					output, e.Err = w.appendMatch(output, batch.in, record.Line, e.Post)
					if e.Notice != "" {
						batch.warnings = append(batch.warnings, lineMessage{record.Line, e.Notice})
					}
				} else if e.Err == nil {
					batch.skipped++
				}
				if e.Err != nil {
					batch.bad = append(batch.bad, input.LineError{Line: record.Line, Err: e.Err})
				}
				if len(output) >= outputBytes {
					err = send(ctx, batch.output, output)
					output = w.run.buffer()
				}
			}
		}
		output = w.finishLine(output)
		if err == nil && len(output) > 0 {
			err = send(ctx, batch.output, output)
		}
		close(batch.output)
	}
	return err
}

// appendMatch starts the output line for a post, if it has one.
func (w *matchWorker) appendMatch(dst []byte, in *inputFile, line int, p *post.Post) ([]byte, error) {
	if p.ID == "" {
		p.ID = strconv.Itoa(line)
		if len(w.run.Posts) > 1 || in.member != "" {
			p.ID = in.name + ":" + p.ID
		}
	}
	w.ids = w.matcher.Match(w.ids[:0], p)
	if len(w.ids) == 0 {
		return dst, nil
	}
	w.run.rules.prefetchLabels(w.ids)
	dst = w.finishLine(dst)
	if w.run.IDs {
		dst = append(dst, `{"id":`...)
		dst = input.AppendString(dst, p.ID)
		dst = append(dst, `,"rules":[`...)
	} else {
		w.encoder.Complete(p)
		encoded, err := w.encoder.Append(append(dst, `{"post":`...), p)
		if err != nil {
			return dst, err
		}
		dst = append(encoded, `,"matching_rules":[`...)
	}
	w.ids, w.pending = w.pending, w.ids
	return dst, nil
}

func (w *matchWorker) finishLine(dst []byte) []byte {
	if len(w.pending) > 0 {
		dst = append(w.run.rules.appendLabels(dst, w.pending), "]}\n"...)
		w.pending = w.pending[:0]
	}
	return dst
}
