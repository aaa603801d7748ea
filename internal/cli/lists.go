package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/rule"
)

// readItems reads the items of one list from files.
func (t Terminal) readItems(files ...string) (items []string, err error) {
	err = t.eachFile(fileSet{names: files, activity: "Reading a list"}, func(in *inputFile) error {
		more, err := tabular.ReadItems(in, cmp.Or(in.member, in.name))
		if err != nil {
			return in.failed(err)
		}
		items = append(items, more...)
		return nil
	})
	if err == nil && len(items) == 0 {
		t.notef("warning: %s has no items", cmp.Or(strings.Join(files, ", "), "the input"))
	}
	return items, err
}

// listFiles are the lists of a command that needs no server.
type listFiles map[string]*rule.List

// loadLists reads files that are each given as NAME=FILE.
func (t Terminal) loadLists(named []string) (listFiles, error) {
	lists := listFiles{}
	index := rule.NewLists()
	for _, argument := range named {
		name, file, _ := strings.Cut(argument, "=")
		if !rule.IsListName(name) || file == "" {
			return nil, fmt.Errorf("--list takes NAME=FILE, as in staff=staff.txt, and not %q", argument)
		}
		items, err := t.readItems(file)
		if err != nil {
			return nil, err
		}
		if lists[name] == nil {
			lists[name] = index.New()
		}
		lists[name].Add(items...)
	}
	return lists, nil
}

// give gives a rule its lists, all of which must be there.
func (lists listFiles) give(r *rule.Rule) (_ *rule.Rule, err error) {
	r = r.WithLists(func(name string) *rule.List {
		if lists[name] == nil {
			err = fmt.Errorf("there is no list %q; give its file with --list %[1]s=FILE", name)
		}
		return lists[name]
	})
	return r, err
}

// PutList replaces a list by the items in files, and prints its size.
func PutList(ctx context.Context, t Terminal, c client.Client, name client.ListName, files []string) error {
	items, err := t.readItems(files...)
	if err != nil {
		return err
	}
	list, err := putList(ctx, c, name, items)
	if err != nil {
		return err
	}
	return printJSON(t, list)
}

// putListBytes leaves room for JSON's quotes within the server's limit.
const putListBytes = 56 << 20

// putList adds afterwards what does not fit in one request.
func putList(ctx context.Context, c client.Client, name client.ListName, items []string) (client.List, error) {
	fit := 0
	for size := 0; fit < len(items) && size < putListBytes; fit++ {
		size += len(items[fit])
	}
	list, err := c.PutList(ctx, name, items[:fit])
	for more := range slices.Chunk(items[fit:], rulefile.MaxListEdits) {
		if err == nil {
			list, err = c.EditList(ctx, name, more, nil)
		}
	}
	return list, err
}

// EditList adds and removes items, and prints the list's size.
func EditList(ctx context.Context, t Terminal, c client.Client, name client.ListName, add, remove []string) error {
	list, err := c.EditList(ctx, name, add, remove)
	if err != nil {
		return err
	}
	return printJSON(t, list)
}

// ShowList prints a list's items, one a line.
func ShowList(ctx context.Context, t Terminal, c client.Client, name client.ListName) error {
	out := bufio.NewWriter(t.Out)
	for item, err := range c.ListItems(ctx, name) {
		if err == nil {
			_, err = fmt.Fprintln(out, item)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
