//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

// decode times native posts and real tweets of v1.1, detection and checks included. encoding/json is the baseline.
func (b *bench) decode() error {
	var d network.Decoder
	var e native.Encoder
	var line []byte
	decode := func(data []byte) *post.Post { return d.Decode(recordio.Record{Data: data})[0].Post }
	intoMap := func(data []byte) { _ = json.Unmarshal(data, new(map[string]any)) }
	native := b.posts[:min(len(b.posts), 20_000)]
	b.sideBySide("Decoding native posts, on one core", "encoding/json into a map", native, func(data []byte) {
		decode(data)
	}, intoMap)
	b.sideBySide("… and encoding them again, as intake does", "with encoding/json writing", native, func(data []byte) {
		p := decode(data)
		e.Complete(p)
		line, _ = e.Append(line[:0], p)
	}, func(data []byte) {
		p := decode(data)
		e.Complete(p)
		line, _ = json.Marshal(p)
	})

	files, _ := filepath.Glob(filepath.Join(os.Getenv("MILLRACE_TESTDATA"), "data/wire/twitter_v1/*.gz"))
	if len(files) == 0 {
		log.Print("tweets are left out: MILLRACE_TESTDATA has no captures of Twitter")
		return nil
	}
	var tweets [][]byte
	for _, name := range files {
		more, err := readTweets(name)
		if err != nil {
			return err
		}
		tweets = append(tweets, more...)
	}
	b.sideBySide("Decoding real v1.1 tweets, on one core", "encoding/json into a map", tweets, func(data []byte) {
		decode(data)
	}, intoMap)
	return nil
}

// sideBySide times two ways to handle the same records, in turn.
func (b *bench) sideBySide(measure, other string, records [][]byte, ours, theirs func([]byte)) {
	var rates, times []float64
	for range b.Rounds {
		rate := perSecond(records, ours)
		rates = append(rates, rate)
		times = append(times, rate/perSecond(records, theirs))
	}
	row(measure, "%s, %.1f times as fast as %s", postsASecond(median(rates)), median(times), other)
}

// readTweets leaves out notices and broken lines.
func readTweets(name string) (tweets [][]byte, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var d network.Decoder
	records, err := recordio.NewReader(file, nil)
	for err == nil {
		var record recordio.Record
		if record, err = records.Next(); err == nil && d.Decode(record)[0].HasPost() {
			tweets = append(tweets, slices.Clone(record.Data))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return tweets, err
}

func perSecond[T any](items []T, handle func(T)) float64 {
	started := time.Now()
	done := 0
	for ; time.Since(started) < time.Second/2; done += len(items) {
		for _, item := range items {
			handle(item)
		}
	}
	return float64(done) / time.Since(started).Seconds()
}
