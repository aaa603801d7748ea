//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/test/harness"
)

// The peer is the schema that an app would tune for these two queries: whole numbers for ids, a counter for each post
// and kind, and homes that are fanned out in advance. It has no blocks, privacy or profiles to check, and no HTTP.

const peerTables = `
	CREATE TABLE posts (id int, author int, body text, replies int DEFAULT 0, reposts int DEFAULT 0, quotes int DEFAULT 0);
	CREATE TABLE reactions (post int, reactor int, kind text, created_at timestamptz DEFAULT now());
	CREATE UNLOGGED TABLE follows (follower int, followed int);
	CREATE TABLE readers (number int, reader int)`

// The lists of a post's reactions and of a user's each need an index.
const peerIndexes = `
	ALTER TABLE posts ADD PRIMARY KEY (id);
	ALTER TABLE reactions ADD PRIMARY KEY (reactor, post, kind);
	CREATE INDEX ON reactions (post, created_at);
	CREATE TABLE counts AS SELECT post, kind, CAST(COUNT(*) AS int) AS total FROM reactions GROUP BY 1, 2 ORDER BY 1, 2;
	ALTER TABLE counts ADD PRIMARY KEY (post, kind)`

const peerHomes = `
	CREATE UNLOGGED TABLE homes AS SELECT follower AS reader, id AS post FROM follows JOIN posts ON author = followed;
	ALTER TABLE homes ADD PRIMARY KEY (reader, post);
	ALTER TABLE readers ADD PRIMARY KEY (number)`

const peerPage = `\set number random(0, :readers - 1)
	SELECT p.body, p.replies, p.reposts, p.quotes,
		(SELECT json_object_agg(kind, total) FROM counts WHERE post = p.id AND kind <> 'bookmark'),
		ARRAY(SELECT kind FROM reactions WHERE reactor = h.reader AND post = p.id)
	FROM (
		SELECT * FROM homes WHERE reader = (SELECT reader FROM readers WHERE number = :number) ORDER BY post DESC LIMIT 20
	) h JOIN posts p ON p.id = h.post ORDER BY h.post DESC;`

// Its users are new ones, so that every reaction is.
const peerReaction = `\set post int(pow(random(0, 999999999) / 1e9, :skew) * :posts - 0.4999) * :scatter % :posts
	\set reactor random(1000000, 2000000000)
	WITH added AS (INSERT INTO reactions VALUES (:post, :reactor, 'like') ON CONFLICT DO NOTHING RETURNING post, kind)
	INSERT INTO counts SELECT post, kind, 1 FROM added ON CONFLICT (post, kind) DO UPDATE SET total = counts.total + 1;`

// postgresReactions returns how many reactions a second PostgreSQL takes, with fsync, after some.
func (b *bench) postgresReactions(ctx context.Context, w *community, reactions []reaction) (float64, error) {
	variables := map[string]int{"skew": skew, "posts": len(w.posts), "scatter": scatter}
	return b.onPostgres(ctx, peerReaction, variables, func(conn *pgx.Conn) error { return w.loadPeer(ctx, conn, reactions) })
}

// postgresPages returns how many of the readers' first pages PostgreSQL gives in a second.
func (b *bench) postgresPages(ctx context.Context, w *community, reactions []reaction, readers []int) (float64, error) {
	return b.onPostgres(ctx, peerPage, map[string]int{"readers": len(readers)}, func(conn *pgx.Conn) error {
		var follows [][2]int
		for followed, followers := range w.followers {
			follows = append(follows, [2]int{followed, followed})
			for _, follower := range followers {
				follows = append(follows, [2]int{follower, followed})
			}
		}
		err := errors.Join(
			w.loadPeer(ctx, conn, reactions),
			copyRows(ctx, conn, "follows", []string{"follower", "followed"}, len(follows), func(i int) []any {
				return []any{follows[i][0], follows[i][1]}
			}),
			copyRows(ctx, conn, "readers", []string{"number", "reader"}, len(readers), func(i int) []any {
				return []any{i, readers[i]}
			}),
		)
		if err == nil {
			_, err = conn.Exec(ctx, peerHomes)
		}
		return err
	})
}

func (w *community) loadPeer(ctx context.Context, conn *pgx.Conn, reactions []reaction) error {
	_, err := conn.Exec(ctx, peerTables)
	err = errors.Join(
		err,
		copyRows(ctx, conn, "posts", []string{"id", "author", "body"}, len(w.posts), func(i int) []any {
			return []any{i, w.authors[i], string(w.posts[i])}
		}),
		copyRows(ctx, conn, "reactions", []string{"post", "reactor", "kind"}, len(reactions), func(i int) []any {
			return []any{reactions[i].post, reactions[i].user, reactions[i].kind}
		}),
	)
	if err == nil {
		_, err = conn.Exec(ctx, peerIndexes)
	}
	return err
}

func copyRows(ctx context.Context, conn *pgx.Conn, table string, columns []string, count int, row func(int) []any) error {
	rows := pgx.CopyFromSlice(count, func(i int) ([]any, error) { return row(i), nil })
	_, err := conn.CopyFrom(ctx, pgx.Identifier{table}, columns, rows)
	return err
}

// onPostgres loads a new server that has all its data in memory, and returns pgbench's best rate for a script.
func (b *bench) onPostgres(
	ctx context.Context, script string, variables map[string]int, load func(*pgx.Conn) error,
) (best float64, err error) {
	cluster, err := harness.StartCluster(ctx, harness.Spec{Databases: 1})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	server := cluster.Postgres[0]
	connected := func(work func(*pgx.Conn) error) error {
		conn, err := pgx.Connect(ctx, server.URL())
		if err != nil {
			return err
		}
		return errors.Join(work(conn), conn.Close(ctx))
	}
	err = connected(func(conn *pgx.Conn) (err error) {
		for _, setting := range []string{"shared_buffers = '2GB'", "work_mem = '256MB'", "maintenance_work_mem = '1GB'",
			"max_wal_size = '8GB'", "jit = off"} {
			_, setErr := conn.Exec(ctx, "ALTER SYSTEM SET "+setting)
			err = errors.Join(err, setErr)
		}
		return err
	})
	server.Kill()
	if err := errors.Join(err, server.Start(ctx)); err != nil {
		return 0, err
	}
	if err := errors.Join(connected(load), server.Settle(ctx)); err != nil {
		return 0, err
	}
	for _, clients := range []int{32, 8} {
		rate, err := b.pgbench(ctx, server.URL(), script, variables, clients)
		if err != nil {
			return 0, err
		}
		best = max(best, rate)
	}
	return best, nil
}

var pgbenchRate = regexp.MustCompile(`tps = ([\d.]+)`)

func (b *bench) pgbench(ctx context.Context, url, script string, variables map[string]int, clients int) (float64, error) {
	programs, err := harness.FindPostgres()
	file := filepath.Join(b.dir, "pgbench.sql")
	if err := errors.Join(err, os.WriteFile(file, []byte(script), 0o600)); err != nil {
		return 0, err
	}
	args := []string{"--no-vacuum", "--protocol=prepared", "--jobs=2", "--file", file,
		"--client", strconv.Itoa(clients), "--time", strconv.Itoa(b.Rounds)}
	for name, value := range variables {
		args = append(args, fmt.Sprintf("--define=%s=%d", name, value))
	}
	output, err := exec.CommandContext(ctx, filepath.Join(programs, "pgbench"), append(args, url)...).CombinedOutput()
	match := pgbenchRate.FindSubmatch(output)
	if err != nil || match == nil {
		return 0, errors.Join(fmt.Errorf("pgbench: %s", output), err)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}
