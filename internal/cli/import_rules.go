package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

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
}

type ruleImport struct {
	streams []*importedStream
	byName  map[string]*importedStream
	faults  int
}

// ImportRules makes the streams in files that an export wrote, and adds their rules. It checks every rule before it
// sends any.
func ImportRules(ctx context.Context, t Terminal, c client.Client, files []string) error {
	all := ruleImport{byName: map[string]*importedStream{}}
	if err := t.eachFile(fileSet{names: files, activity: "Reading rules"}, all.read); err != nil {
		return err
	}
	if all.faults > maxReported {
		t.notef("and %d more", all.faults-maxReported)
	}
	if all.faults > 0 {
		return ErrInvalidRules
	}
	if len(all.streams) == 0 {
		t.notef("warning: the input is empty")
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
			if err := all.add(line); err != nil {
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

func (all *ruleImport) add(line rulefile.StreamLine) error {
	s := all.byName[line.Stream]
	if s == nil {
		if err := stream.CheckName(line.Stream); err != nil {
			return err
		}
		s = &importedStream{name: line.Stream, indexes: map[string]int{}}
		all.streams = append(all.streams, s)
		all.byName[s.name] = s
	}
	if line.Settings != "" {
		s.settings = line.Settings
		return nil
	}
	if _, err := rule.Parse(line.Value); err != nil {
		return err
	}
	// A rule without an id is sent without one, so that it replaces no other.
	id := cmp.Or(line.ID, line.DerivedID())
	if i, repeated := s.indexes[id]; !repeated {
		s.indexes[id] = len(s.rules)
		s.rules = append(s.rules, client.Rule(line.Rule))
	} else if first := s.rules[i]; first.Value != line.Value || first.Tag != line.Tag {
		return fmt.Errorf("the id %s already names another rule of this stream", input.Quote(id))
	}
	return line.Check()
}

// addRules sends the rules. A stream keeps its rules when a limit is lowered, so an export may be past its own limits.
// Those are then lifted for as long as it takes.
func (s *importedStream) addRules(ctx context.Context, t Terminal, c client.Client) error {
	add := AddRules{Stream: s.name}
	refusal := add.send(ctx, t, c, s.rules)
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
	err := add.send(ctx, t, c, s.rules)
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
