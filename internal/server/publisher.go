package server

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

const reportMethod = "partitions.report"

// message goes from a partition's owner to the publisher. It may have a report, an update of the fan-out, or neither.
type message struct {
	partition int
	session   string
	// greeter is the owner's id in a greeting, which begins a session, and has the last report and a snapshot of the
	// fan-out. isFirst marks the first of an owner's term.
	greeter        string
	isFirst        bool
	report, fanout []byte
}

func (m message) encode() []byte {
	data := pack.AppendUint(nil, m.partition)
	data = pack.AppendBytes(data, m.session)
	data = pack.AppendBytes(data, m.greeter)
	data = pack.AppendUint(data, int(sqldb.Bit(m.isFirst)))
	data = pack.AppendBytes(data, m.report)
	return pack.AppendBytes(data, m.fanout)
}

func decodeMessage(data []byte) (message, error) {
	r := pack.NewReader(data)
	m := message{
		partition: int(r.Uint() % sqldb.MaxDatabases),
		session:   r.Text(),
		greeter:   r.Text(),
		isFirst:   r.Uint() != 0,
		report:    r.Bytes(),
		fanout:    r.Bytes(),
	}
	return m, r.Err()
}

var errNotOwner = fault.New(fault.Unavailable, "cluster_unavailable", "The pipeline does not know that owner of the partition.")

// publisher puts what the partitions' owners send into the one invalidation log, for one term of the pipeline. So a read
// barrier asks one node however many partitions there are, and needs none of them. subscriber.go reads the log.
type publisher struct {
	node *node
	term string
	log  *cluster.Publisher

	mu         sync.Mutex
	partitions []published
}

// published is the latest of one partition.
type published struct {
	session string
	// report is the encoded form of the one that has progress.
	progress projection.Progress
	report   []byte
	summary  *fanout.Summary
	snapshot func() []byte
}

// openPublisher starts from what the databases have committed, which covers all that the last pipeline published.
func (n *node) openPublisher(ctx context.Context) (*publisher, error) {
	p := &publisher{node: n, term: cluster.NewID(), partitions: make([]published, len(n.DB.All()))}
	return p, n.DB.EachPartition(func(db *sqldb.DB) error {
		last, err := projection.LastReport(ctx, db, n.Log, n.projections)
		summary := fanout.UnheardSummary(db.Partition())
		p.partitions[db.Partition()] = published{progress: last.Progress, report: last.Encode(), snapshot: summary.Snapshot()}
		return err
	})
}

// stored returns the position that every partition had reached.
func (p *publisher) stored() eventlog.Position {
	least := p.partitions[0].progress.Shared
	for _, one := range p.partitions {
		least = min(least, one.progress.Shared)
	}
	return least
}

// begin begins the term, and returns its end.
func (p *publisher) begin(status func() []byte) (end func()) {
	p.log = p.node.invalidations.BeginPublishing(status, p.snapshot())
	stop := p.node.Node.Handle(reportMethod, func(_ context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		m, err := decodeMessage(request)
		if err != nil {
			return nil, err
		}
		return nil, p.take(m)
	})
	// The owners greet it once they have met the term.
	p.node.Node.Broadcast(termTopic, nil)
	return func() {
		stop()
		p.log.Close()
	}
}

// snapshot returns what a node starts again from when it has missed an update.
func (p *publisher) snapshot() func() []byte {
	partitions := slices.Clone(p.partitions)
	return func() []byte {
		data := pack.AppendBytes(nil, p.term)
		for _, one := range partitions {
			data = pack.AppendBytes(data, one.report)
			data = pack.AppendBytes(data, one.snapshot())
		}
		return data
	}
}

func (p *publisher) take(m message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.partition >= len(p.partitions) {
		return errNotOwner
	}
	one := &p.partitions[m.partition]
	switch {
	case m.greeter != "" && m.greeter == p.node.Node.Assignment().Owner(p.node.partitionGroup, m.partition):
		one.session = m.session
	case m.session == "" || m.session != one.session:
		return errNotOwner
	}
	return errors.Join(p.takeReport(one, m), p.takeFanout(one, m))
}

func (p *publisher) takeReport(one *published, m message) error {
	if len(m.report) == 0 {
		return nil
	}
	report, err := projection.DecodeReport(m.report)
	if err != nil {
		return err
	}
	// The term may have begun with a commit that its owner had yet to report. A new owner reads the database after all
	// others, so if its count is lower, that database has gone back.
	if report.Commits < one.progress.Commits && !m.isFirst {
		return nil
	}
	one.progress = report.Progress
	one.report = m.report
	p.log.Publish(commitUpdate, m.report, p.snapshot())
	return nil
}

func (p *publisher) takeFanout(one *published, m message) (err error) {
	topic := fanoutUpdate
	switch {
	case len(m.fanout) == 0:
		return nil
	case m.greeter != "":
		topic = fanoutAnewUpdate
		one.summary, err = fanout.NewSummary(m.fanout)
	default:
		err = one.summary.Add(m.fanout)
	}
	if err != nil {
		return err
	}
	one.snapshot = one.summary.Snapshot()
	p.log.Publish(topic, m.fanout, p.snapshot())
	return nil
}
