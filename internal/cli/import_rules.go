package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// importedStream is all that the files say of one stream.
type importedStream struct {
	name, settings string
	rules          []client.Rule
	// indexes finds a rule by its id.
	indexes map[string]int
	lists   importedLists
}

// importedLists are the items of one owner's lists, by name.
type importedLists map[string][]string

func (lists importedLists) put(ctx context.Context, c client.Client, streamName string) error {
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if _, err := putList(ctx, c, client.ListName{Stream: streamName, Name: name}, lists[name]); err != nil {
			return fmt.Errorf("list %s: %w", name, err)
		}
	}
	return nil
}

type ruleImport struct {
	streams          []*importedStream
	byName           map[string]*importedStream
	shared           importedLists
	faults, warnings int
}

// ImportRules makes the streams in files that an export wrote, and adds their lists and rules. It checks every rule before it
// sends any.
func ImportRules(ctx context.Context, t Terminal, c client.Client, files []string) error {
	all := ruleImport{byName: map[string]*importedStream{}, shared: importedLists{}}
	if err := t.eachFile(fileSet{names: files, activity: "Reading rules"}, all.read); err != nil {
		return err
	}
	if all.faults > maxReported {
		t.notef("and %d more", all.faults-maxReported)
	}
	if all.faults > 0 {
		return ErrInvalidRules
	}
	if len(all.streams)+len(all.shared) == 0 {
		t.notef("warning: the input is empty")
	}
	if err := all.shared.put(ctx, c, ""); err != nil {
		return err
	}
	rules := 0
	for i, s := range all.streams {
		err := s.put(ctx, c)
		if err == nil {
			err = s.addRules(ctx, t, c)
		}
		rules += len(s.rules)
		if err != nil {
			return fmt.Errorf("stream %s (%d of %d): %w", s.name, i+1, len(all.streams), err)
		}
	}
	return printJSON(t, map[string]int{"streams": len(all.streams), "rules": rules})
}

func (all *ruleImport) read(in *inputFile) error {
	for line, err := range rulefile.ReadStreamLines(in) {
		bad, isLineError := errors.AsType[*input.LineError](err)
		switch {
		case isLineError:
			all.fault(in, bad.Line, bad.Err)
		case err != nil:
			return in.failed(err)
		default:
			if err := all.add(in, line); err != nil {
				all.fault(in, line.Line, err)
			}
		}
	}
	return nil
}

func (all *ruleImport) fault(in *inputFile, line int, err error) {
	all.faults++
	if all.faults <= maxReported {
		in.report(line, err.Error())
	}
}

func (all *ruleImport) add(in *inputFile, line rulefile.StreamLine) error {
	if line.List != "" {
		if err := stream.CheckListName(line.List); err != nil {
			return err
		}
	}
	if line.Stream == "" {
		all.shared[line.List] = append(all.shared[line.List], line.Items...)
		return nil
	}
	s := all.byName[line.Stream]
	if s == nil {
		if err := stream.CheckName(line.Stream); err != nil {
			return err
		}
		s = &importedStream{name: line.Stream, indexes: map[string]int{}, lists: importedLists{}}
		all.streams = append(all.streams, s)
		all.byName[s.name] = s
	}
	if line.List != "" {
		s.lists[line.List] = append(s.lists[line.List], line.Items...)
		return nil
	}
	if line.Settings != "" {
		s.settings = line.Settings
		return nil
	}
	parsed, err := rule.Parse(line.Value)
	if err != nil {
		return err
	}
	warnOfRule(in, line.Line, parsed, &all.warnings)
	// A rule without an id is sent without one, so that it replaces no other.
	id := cmp.Or(line.ID, line.DerivedID())
	if i, repeated := s.indexes[id]; !repeated {
		s.indexes[id] = len(s.rules)
		s.rules = append(s.rules, clientRule(line.Rule))
	} else if first := s.rules[i]; first.Value != line.Value || first.Tag != line.Tag {
		return fmt.Errorf("the id %s already names another rule of this stream", input.Quote(id))
	}
	return line.Check()
}

// addRules sends the lists and the rules. A stream keeps its rules when a limit is lowered, so an export may be past its own limits.
// Those are then lifted for as long as it takes.
func (s *importedStream) addRules(ctx context.Context, t Terminal, c client.Client) error {
	send := func() error {
		if err := s.lists.put(ctx, c, s.name); err != nil {
			return err
		}
		return AddRules{Stream: s.name}.send(ctx, t, c, s.rules)
	}
	refusal := send()
	problem, refused := errors.AsType[*client.Problem](refusal)
	if !refused || problem.Code != "rule_limit" && problem.Code != "term_limit" {
		return refusal
	}
	lifted := client.Stream{Name: s.name}
	if json.Unmarshal([]byte(s.settings), &lifted) != nil {
		return refusal
	}
	lifted.Limits.Rules = 0
	lifted.Limits.Terms = 0
	if _, err := c.PutStream(ctx, lifted); err != nil {
		return errors.Join(refusal, err)
	}
	err := send()
	return errors.Join(err, s.put(context.WithoutCancel(ctx), c))
}

// put leaves the settings of a stream that exists alone, unless the files give some.
func (s *importedStream) put(ctx context.Context, c client.Client) error {
	path := client.Path("streams", s.name)
	if s.settings == "" {
		_, err := client.Call[struct{}](ctx, c, http.MethodGet, path, nil)
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusNotFound {
			return err
		}
	}
	_, err := client.Call[struct{}](ctx, c, http.MethodPut, path, []byte(s.settings))
	return err
}
