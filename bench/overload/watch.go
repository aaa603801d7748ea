//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/client"
)

const tableRows, samplesPerRow = 10, 6

// usage is what the server holds, and the CPU time that it has had. Sizes are in MB.
type usage struct {
	resident, heap, goroutines, files, log, wal, database int
	cpuSeconds                                            float64
}

// part is a stretch of the overload, with the most that the server held in it.
type part struct {
	most                      usage
	offered, taken, reactions int64
	seconds, cpuSeconds       float64
}

func (p part) takenPerCPUSecond() float64 { return float64(p.taken) / p.cpuSeconds }

func join(parts []part) (all part) {
	for _, p := range parts {
		all.most.resident = max(all.most.resident, p.most.resident)
		all.most.goroutines = max(all.most.goroutines, p.most.goroutines)
		all.most.files = max(all.most.files, p.most.files)
		all.most.log = max(all.most.log, p.most.log)
		all.most.wal = max(all.most.wal, p.most.wal)
		all.most.database = max(all.most.database, p.most.database)
		all.offered += p.offered
		all.taken += p.taken
		all.reactions += p.reactions
		all.seconds += p.seconds
		all.cpuSeconds += p.cpuSeconds
	}
	return all
}

// watch prints a table of the parts of a run, and returns them.
func watch(ctx context.Context, s *sender, data string, length time.Duration) (rows []part, _ error) {
	fmt.Println("| Until | Offered/s | Taken/s | Reactions/s | CPU | Taken/CPU s | Resident MB | Goroutines | Open files |" +
		" Log MB | WAL MB | Database MB |")
	fmt.Println("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	started := time.Now()
	// total covers the run so far.
	total := func() (part, error) {
		u, err := measure(ctx, s.Client, data)
		return part{
			most:       u,
			offered:    s.posts.offered.Load(),
			taken:      s.posts.taken.Load(),
			reactions:  s.reactions.taken.Load(),
			seconds:    time.Since(started).Seconds(),
			cpuSeconds: u.cpuSeconds,
		}, err
	}
	before, err := total()
	if err != nil {
		return nil, err
	}
	var samples []part
	for n := range time.Duration(tableRows * samplesPerRow) {
		until := (n + 1) * length / (tableRows * samplesPerRow)
		time.Sleep(time.Until(started.Add(until)))
		now, err := total()
		if err != nil {
			return nil, err
		}
		samples = append(samples, now.since(before))
		before = now
		if len(samples) == samplesPerRow {
			row := join(samples)
			row.print(until)
			rows = append(rows, row)
			samples = nil
		}
	}
	return rows, nil
}

func (p part) since(before part) part {
	p.offered -= before.offered
	p.taken -= before.taken
	p.reactions -= before.reactions
	p.seconds -= before.seconds
	p.cpuSeconds -= before.cpuSeconds
	return p
}

func (p part) print(until time.Duration) {
	fmt.Printf("| %v | %.0f | %.0f | %.0f | %.0f%% | %.0f | %d | %d | %d | %d | %d | %d |\n", until,
		float64(p.offered)/p.seconds, float64(p.taken)/p.seconds, float64(p.reactions)/p.seconds, 100*p.cpuSeconds/p.seconds,
		p.takenPerCPUSecond(), p.most.resident, p.most.goroutines, p.most.files, p.most.log, p.most.wal, p.most.database)
}

func measure(ctx context.Context, c client.Client, data string) (usage, error) {
	response, err := c.Do(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return usage{}, err
	}
	defer response.Body.Close()
	metrics := map[string]float64{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		name, value, _ := strings.Cut(lines.Text(), " ")
		metrics[name], _ = strconv.ParseFloat(value, 64) // comments are no numbers
	}
	u := usage{
		resident:   int(metrics["process_resident_memory_bytes"] / 1e6),
		heap:       int(metrics["go_memstats_heap_alloc_bytes"] / 1e6),
		goroutines: int(metrics["go_goroutines"]),
		files:      int(metrics["process_open_fds"]),
		cpuSeconds: metrics["process_cpu_seconds_total"],
	}
	err = lines.Err()
	for name, size := range map[string]*int{"log": &u.log, "millrace.db-wal": &u.wal, "millrace.db": &u.database} {
		bytes, sizeErr := sizeOf(filepath.Join(data, name))
		*size = int(bytes / 1e6)
		err = errors.Join(err, sizeErr)
	}
	return u, err
}

func sizeOf(root string) (size int64, err error) {
	err = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) { // retention removes files meanwhile
			return err
		}
		return nil
	})
	return size, err
}
