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

// usage is what the server holds. Sizes are in MB.
type usage struct {
	resident, goroutines, files, log, wal, database int
	cpuSeconds                                      float64
}

// watch prints a table of the most that the server held in each part of a run. It returns the posts taken a second in
// the last.
func watch(ctx context.Context, s *sender, data string, length time.Duration) (rate float64, err error) {
	fmt.Println("| Until | Offered/s | Taken/s | CPU | Resident MB | Goroutines | Open files |" +
		" Log MB | WAL MB | Database MB |")
	fmt.Println("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	started := time.Now()
	part := length / tableRows
	before, err := measure(ctx, s.Client, data)
	if err != nil {
		return 0, err
	}
	for row := range time.Duration(tableRows) {
		var most usage
		offered := s.offered.Load()
		taken := s.taken.Load()
		from := time.Now()
		for sample := range time.Duration(samplesPerRow) {
			time.Sleep(time.Until(started.Add(row*part + (sample+1)*part/samplesPerRow)))
			u, err := measure(ctx, s.Client, data)
			if err != nil {
				return 0, err
			}
			most = usage{max(most.resident, u.resident), max(most.goroutines, u.goroutines), max(most.files, u.files),
				max(most.log, u.log), max(most.wal, u.wal), max(most.database, u.database), u.cpuSeconds}
		}
		took := time.Since(from).Seconds()
		rate = float64(s.taken.Load()-taken) / took
		fmt.Printf("| %v | %.0f | %.0f | %.0f%% | %d | %d | %d | %d | %d | %d |\n",
			(row+1)*part, float64(s.offered.Load()-offered)/took, rate, 100*(most.cpuSeconds-before.cpuSeconds)/took,
			most.resident, most.goroutines, most.files, most.log, most.wal, most.database)
		before = most
	}
	return rate, nil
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
