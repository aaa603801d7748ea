package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/getstream"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// ImportGetStream converts GetStream's files, and sends them to a server.
type ImportGetStream struct {
	Files   []string
	Options getstream.Options
	// Strict fails the command if any record is rejected.
	Strict bool
}

// getStreamReport counts what the server has accepted, and what it was never sent.
type getStreamReport struct {
	Users          int            `json:"users"`
	Follows        int            `json:"follows"`
	Activities     int            `json:"activities"`
	Comments       int            `json:"comments"`
	Reactions      int            `json:"reactions"`
	Rejected       int            `json:"rejected"`
	NotCarriedOver map[string]int `json:"not_carried_over"`
}

// getStreamRecord is a record, with where it came from.
type getStreamRecord struct {
	File, Line int
	Record     getstream.Record
}

// getStreamImport is one run of the command.
type getStreamImport struct {
	client    client.Client
	converter *getstream.Converter
	// files are those that have been read, for messages.
	files []*inputFile
	// spools keep each phase's records until its turn, since the input may be a pipe and larger than memory.
	spools  [getstream.Phases]*spool[getStreamRecord]
	records int
	report  getStreamReport
}

// Run carries out the command, and prints its report.
func (i ImportGetStream) Run(ctx context.Context, t Terminal, c client.Client) (err error) {
	g := &getStreamImport{client: c, converter: getstream.NewConverter(i.Options)}
	g.report.NotCarriedOver = map[string]int{}
	for phase := range g.spools {
		if g.spools[phase], err = newSpool[getStreamRecord](); err != nil {
			return err
		}
		defer g.spools[phase].remove()
	}
	if err := t.eachFile(fileSet{names: i.Files, activity: "Reading"}, g.read); err != nil {
		return err
	}
	for phase := getstream.Phase(0); phase < getstream.Phases && err == nil; phase++ {
		err = g.send(ctx, phase)
	}
	bad := badLines("record of GetStream's", max(g.records-g.report.Rejected, 0), g.report.Rejected, i.Strict)
	return errors.Join(err, printJSON(t, g.report), bad)
}

func (g *getStreamImport) read(in *inputFile) error {
	g.files = append(g.files, &inputFile{name: in.name, terminal: in.terminal})
	lines, err := recordio.NewReader(in, nil)
	if err != nil {
		return in.failed(err)
	}
	defer lines.Release()
	lines.AllowExports() // an instruction of version 2 has many activities
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return in.failed(err)
		}
		var records []getstream.Record
		if err = line.Err; err == nil {
			records, err = g.converter.Read(line.Data)
		}
		if _, unsafe := errors.AsType[*getstream.UnsafeError](err); unsafe {
			return fmt.Errorf("%s: line %d: %w. Nothing was imported", in.name, line.Line, err)
		}
		if err != nil {
			g.records++
			g.report.Rejected++
			in.report(line.Line, err.Error())
		}
		for _, record := range records {
			g.records++
			if err := g.spools[record.Phase].add(&getStreamRecord{len(g.files) - 1, line.Line, record}); err != nil {
				return err
			}
		}
	}
}

// destination returns the route of a phase's lines, and the total that they add to.
func (g *getStreamImport) destination(phase getstream.Phase) (path string, total *int) {
	const importPosts = "/v1/ingest?format=native&import=true"
	switch phase {
	case getstream.Follows:
		return client.Path("follows"), &g.report.Follows
	case getstream.Activities, getstream.Shares:
		return importPosts, &g.report.Activities
	case getstream.Comments:
		return importPosts, &g.report.Comments
	case getstream.Reactions:
		return importReactionsPath, &g.report.Reactions
	default:
		return client.Path("import", "users"), &g.report.Users
	}
}

// getStreamBatch is converted records of one file.
type getStreamBatch struct {
	in              *inputFile
	settings, lines []recordio.Record
	bytes           int
}

func (g *getStreamImport) send(ctx context.Context, phase getstream.Phase) error {
	var batch getStreamBatch
	err := g.spools[phase].each(func(r *getStreamRecord) error {
		in := g.files[r.File]
		if in != batch.in || len(batch.lines) == requestLines || batch.bytes >= requestBytes {
			if err := g.sendBatch(ctx, phase, &batch); err != nil {
				return err
			}
			batch = getStreamBatch{in: in}
		}
		g.convert(r, &batch)
		return nil
	})
	if err != nil {
		return err
	}
	return g.sendBatch(ctx, phase, &batch)
}

func (g *getStreamImport) convert(r *getStreamRecord, batch *getStreamBatch) {
	out, err := g.converter.Convert(&r.Record)
	if err != nil {
		g.report.Rejected++
		batch.in.report(r.Line, err.Error())
		return
	}
	for _, what := range out.Lost {
		g.report.NotCarriedOver[what]++
		if g.report.NotCarriedOver[what] == 1 {
			batch.in.warn(r.Line, "not carried over, here and wherever else they come: "+what)
		}
	}
	for _, setting := range out.Settings {
		batch.settings = append(batch.settings, recordio.Record{Line: r.Line, Data: setting})
		batch.bytes += len(setting)
	}
	if out.Line != nil {
		batch.lines = append(batch.lines, recordio.Record{Line: r.Line, Data: out.Line})
		batch.bytes += len(out.Line)
	}
}

func (g *getStreamImport) sendBatch(ctx context.Context, phase getstream.Phase, batch *getStreamBatch) error {
	settings := upload{client: g.client, path: client.Path("import", "users"), lines: requestLines, in: batch.in}
	err := settings.sendAll(ctx, batch.settings)
	g.report.Rejected += settings.totals.Rejected
	if err != nil {
		return err
	}
	path, total := g.destination(phase)
	lines := upload{client: g.client, path: path, lines: requestLines, in: batch.in}
	err = lines.sendAll(ctx, batch.lines)
	*total += lines.totals.Accepted
	g.report.Rejected += lines.totals.Rejected
	return err
}
