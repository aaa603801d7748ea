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

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/inbound"
)

// decode times real tweets of v1.1 into posts, detection included, beside encoding/json into a map.
func (b *bench) decode() error {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("MILLRACE_TESTDATA"), "data/wire/twitter_v1/*.gz"))
	if len(files) == 0 {
		log.Print("decode is left out: MILLRACE_TESTDATA has no captures of Twitter")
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
	var d inbound.Decoder
	var ours, times []float64
	for range b.Rounds {
		rate := perSecond(tweets, func(tweet []byte) { d.Decode(format.Record{Data: tweet}) })
		ours = append(ours, rate)
		times = append(times, rate/perSecond(tweets, func(tweet []byte) { _ = json.Unmarshal(tweet, new(map[string]any)) }))
	}
	row("Decoding real v1.1 tweets, on one core", "%.0f posts/s, %.1f times as fast as encoding/json into a map", median(ours), median(times))
	return nil
}

// readTweets leaves out notices and broken lines.
func readTweets(name string) (tweets [][]byte, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var d inbound.Decoder
	records, err := format.NewReader(file, nil)
	for err == nil {
		var record format.Record
		if record, err = records.Next(); err == nil && d.Decode(record)[0].HasPost() {
			tweets = append(tweets, slices.Clone(record.Data))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return tweets, err
}

func perSecond(tweets [][]byte, decode func([]byte)) float64 {
	started, done := time.Now(), 0
	for ; time.Since(started) < time.Second/2; done += len(tweets) {
		for _, tweet := range tweets {
			decode(tweet)
		}
	}
	return float64(done) / time.Since(started).Seconds()
}
