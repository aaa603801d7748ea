//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// ErrNoPostgres means that PostgreSQL's server is not installed.
var ErrNoPostgres = errors.New("PostgreSQL's initdb is neither on the path nor under /usr/lib/postgresql")

// Postgres is one of a cluster's database servers.
type Postgres struct {
	Daemon
	Address string
}

// URL is that of the server's database.
func (p *Postgres) URL() string { return postgresURL(p.Address) }

func postgresURL(address string) string {
	return "postgres://millrace@" + address + "/postgres?sslmode=disable"
}

// FindPostgres returns the folder of PostgreSQL's programs.
func FindPostgres() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); len(found) > 0 { // the pattern is sound
		if _, err := os.Stat(found[len(found)-1] + "/initdb"); err == nil {
			return found[len(found)-1], nil
		}
	}
	return "", ErrNoPostgres
}

// postgresUser returns the user "nobody" if this process is root, as PostgreSQL refuses to run as root. Otherwise it
// returns nil.
func postgresUser() (*syscall.Credential, error) {
	if os.Getuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (c *Cluster) addPostgres(ctx context.Context) error {
	name := fmt.Sprint("postgres", len(c.Postgres)+1)
	data := filepath.Join(c.dir, name)
	programs, findErr := FindPostgres()
	owner, userErr := postgresUser()
	address, portErr := c.ports.next(ctx)
	err := errors.Join(findErr, userErr, portErr, os.Mkdir(data, 0o700))
	if err == nil && owner != nil {
		err = os.Chown(data, int(owner.Uid), int(owner.Gid))
	}
	if err != nil {
		return err
	}
	initdb := exec.CommandContext(ctx, filepath.Join(programs, "initdb"), "-D", data, "-U", "millrace", "-A", "trust",
		"-E", "UTF8", "--no-locale", "--no-sync")
	initdb.Dir = "/"
	initdb.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	host, port, err := net.SplitHostPort(address)
	c.Postgres = append(c.Postgres, &Postgres{Address: address, Daemon: Daemon{
		Name: name, Log: c.logOf(name), user: owner,
		args: []string{filepath.Join(programs, "postgres"), "-D", data, "-h", host, "-p", port, "-k", "",
			"-c", "max_connections=300", "-c", "log_lock_waits=on"},
		// SIGQUIT makes no checkpoint, so the next start is a recovery. Unlike SIGKILL, it ends the children too.
		fatal: syscall.SIGQUIT,
		ready: func(ctx context.Context) error {
			conn, err := pgx.Connect(ctx, postgresURL(address))
			if err != nil {
				return err
			}
			return conn.Close(ctx)
		},
	}})
	return err
}

// Size returns the bytes of the database's tables and indexes, without its write-ahead log.
func (p *Postgres) Size(ctx context.Context) (size int64, _ error) {
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, `SELECT pg_database_size(current_database())`).Scan(&size)
	return size, errors.Join(err, conn.Close(ctx))
}

// Settle does the upkeep that earlier writes have left, so that it does not fall into a measurement.
func (p *Postgres) Settle(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return err
	}
	_, vacuumErr := conn.Exec(ctx, `VACUUM ANALYZE`)
	_, checkpointErr := conn.Exec(ctx, `CHECKPOINT`)
	return errors.Join(vacuumErr, checkpointErr, conn.Close(ctx))
}
