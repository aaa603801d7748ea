package main

import (
	"context"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type listsCmd struct {
	Put    putListCmd     `cmd:"" help:"Make or replace a list, from files."`
	Add    addItemsCmd    `cmd:"" help:"Add items to a list, and make it if there is none."`
	Remove removeItemsCmd `cmd:"" help:"Take items out of a list."`
	Show   showListCmd    `cmd:"" help:"Print a list's items, one a line."`
	List   listListsCmd   `cmd:"" default:"withargs" help:"List the lists, with their sizes."`
	Delete deleteListCmd  `cmd:"" help:"Delete a list. To the rules that name it, it is then empty."`
}

type listOwner struct {
	connection
	Stream string `env:"-" placeholder:"NAME" help:"The stream that owns the list. The default is a list that all streams share."`
}

type onList struct {
	listOwner
	Name string `arg:"" help:"The list."`
}

func (l *onList) name() client.ListName { return client.ListName{Stream: l.Stream, Name: l.Name} }

// listFiles is the flag of the commands that take rules and need no server.
type listFiles struct {
	Lists []string `name:"list" env:"-" sep:"none" placeholder:"NAME=FILE" help:"The items of a list that rules name, as for lists put. May be repeated."`
}

type putListCmd struct {
	onList
	Files []string `arg:"" optional:"" name:"file" help:"An item a line, CSV or {\"items\":[…]}; plain or packed. The default is standard input."`
}

func (putListCmd) Help() string {
	return `A rule takes the items as authors with list:NAME, or as keywords and phrases with words:NAME.

Example:

  printf 'otter\nsea lion\n' | millrace lists put animals`
}

func (p *putListCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.PutList(ctx, t, p.client(), p.name(), p.Files)
}

type addItemsCmd struct {
	onList
	Items []string `arg:"" name:"item" sep:"none" help:"Items, each in quotes if it has spaces."`
}

func (a *addItemsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.EditList(ctx, t, a.client(), a.name(), a.Items, nil)
}

type removeItemsCmd addItemsCmd

func (r *removeItemsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.EditList(ctx, t, r.client(), r.name(), nil, r.Items)
}

type showListCmd struct{ onList }

func (s *showListCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ShowList(ctx, t, s.client(), s.name())
}

type listListsCmd struct{ listOwner }

func (l *listListsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.ListsPath(l.Stream), "lists")
}

type deleteListCmd struct{ onList }

func (d *deleteListCmd) Run(ctx context.Context) error { return d.client().DeleteList(ctx, d.name()) }
