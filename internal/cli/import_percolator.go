package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/percolator"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

// ImportPercolator turns a percolator's stored queries into rules.
type ImportPercolator struct {
	Files []string
	// Stream, if set, gets the rules. Otherwise they are printed, and no server is needed.
	Stream string
	// Fields are each FIELD=TARGET.
	Fields               []string
	QueryField, TagField string
	// Strict fails the command, before any rule is printed or sent, if a query has none.
	Strict bool
}

type percolatorImport struct {
	translator percolator.Translator
	rules      []client.Rule
	// indexes finds a rule by its id.
	indexes       map[string]int
	read, refused int
}

// Run names every query that it cannot translate, and why.
func (i ImportPercolator) Run(ctx context.Context, t Terminal, c client.Client) error {
	all := percolatorImport{indexes: map[string]int{}}
	all.translator.Fields = map[string]percolator.Target{}
	for _, mapping := range i.Fields {
		field, name, found := strings.Cut(mapping, "=")
		if !found {
			return fmt.Errorf("--field takes FIELD=TARGET, as in abstract=keywords, and not %q", mapping)
		}
		var err error
		if all.translator.Fields[field], err = percolator.ParseTarget(name); err != nil {
			return fmt.Errorf("--field: %w", err)
		}
	}
	reader := percolator.Reader{QueryField: i.QueryField, TagField: i.TagField}
	err := t.eachFile(fileSet{names: i.Files, activity: "Translating"}, func(in *inputFile) error {
		if err := reader.Read(in, func(s percolator.Stored) { all.take(in, s) }); err != nil {
			return in.failed(err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	all.summarize(t, reader.Total)
	switch {
	case len(all.rules) == 0:
		return errors.New("no query could be translated")
	case i.Strict && (all.refused > 0 || reader.Total > all.read):
		return errors.New("some queries have no rule, so nothing was done")
	case i.Stream == "":
		return printRules(t, all.rules)
	}
	s := importedStream{name: i.Stream}
	if err := s.put(ctx, c); err != nil {
		return err
	}
	if err := (AddRules{Stream: i.Stream}).send(ctx, t, c, all.rules); err != nil {
		return err
	}
	return printJSON(t, map[string]int{"added": len(all.rules), "not_translated": all.refused})
}

func (all *percolatorImport) take(in *inputFile, s percolator.Stored) {
	all.read++
	err := all.add(s)
	if err == nil {
		return
	}
	all.refused++
	if s.ID != "" {
		err = fmt.Errorf("query %q: %w", s.ID[:min(len(s.ID), input.MaxIDBytes)], err)
	}
	in.report(s.Line, err.Error())
}

func (all *percolatorImport) add(s percolator.Stored) (err error) {
	if s.Err != nil {
		return s.Err
	}
	r := rulefile.Rule{ID: s.ID, Tag: s.Tag}
	if r.Value, err = all.translator.Translate(s.Query); err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return err
	}
	r.ID = cmp.Or(r.ID, r.DerivedID())
	if first, repeated := all.indexes[r.ID]; !repeated {
		all.indexes[r.ID] = len(all.rules)
		all.rules = append(all.rules, clientRule(r))
	} else if all.rules[first] != clientRule(r) {
		return errors.New("an earlier query has the same id; import each index into a stream of its own")
	}
	return nil
}

// summarize says what was assumed. total is how many queries the export says that its index has.
func (all *percolatorImport) summarize(t Terminal, total int) {
	var assumed []string
	for _, field := range slices.Sorted(maps.Keys(all.translator.Assumed)) {
		assumed = append(assumed, fmt.Sprintf("%s as %s", input.Quote(field), all.translator.Assumed[field]))
	}
	if len(assumed) > 0 {
		t.notef("Took the fields %s. To change one, use --field.", strings.Join(assumed[:min(len(assumed), maxReported)], ", "))
	}
	if total > all.read {
		t.notef("warning: the search found %d queries, and the export has %d; export all its pages", total, all.read)
	}
	t.notef("Translated %d of %d queries.", all.read-all.refused, all.read)
}

func printRules(t Terminal, rules []client.Rule) error {
	out := bufio.NewWriter(t.Out)
	t.Out = out
	for _, r := range rules {
		if err := printJSON(t, r); err != nil {
			return err
		}
	}
	return out.Flush()
}
