package cli

import (
	"encoding/binary"
	"errors"
	"runtime"
	"strconv"
	"unsafe"

	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/match"
)

// ruleSet is a file of rules, indexed.
type ruleSet struct {
	index *match.Index
	// labels holds what to print for each rule, with its length before it. A rule's ID
	// is the offset of its label, so matches come out in the file's order.
	labels []byte
}

// loadRules parses on one core while it indexes on another.
func (t Terminal) loadRules(name string, lists listFiles, idsOnly bool) (*ruleSet, error) {
	const batchSize = 512
	batches := make(chan []parsedRule, 4)
	var err error
	go func() {
		defer close(batches)
		batch := make([]parsedRule, 0, batchSize)
		last := 0
		onLine := 0
		byLine := func(r rulefile.RuleLine) string {
			onLine++
			if r.Line != last {
				last = r.Line
				onLine = 1
				return strconv.Itoa(r.Line)
			}
			return strconv.Itoa(r.Line) + "." + strconv.Itoa(onLine)
		}
		err = t.readRuleFile(name, lists, byLine, func(r parsedRule) {
			batch = append(batch, r)
			if len(batch) == batchSize {
				batches <- batch
				batch = make([]parsedRule, 0, batchSize)
			}
		})
		batches <- batch
	}()

	set := &ruleSet{index: match.New()}
	var label []byte
	for batch := range batches {
		for _, r := range batch {
			if idsOnly {
				label = input.AppendString(label[:0], r.ID)
			} else {
				label = native.AppendMatchingRule(label[:0], r.ID, r.Tag)
			}
			set.index.Add(match.ID(min(uint64(len(set.labels)), uint64(match.MaxID))), r.parsed)
			set.labels = binary.LittleEndian.AppendUint16(set.labels, uint16(len(label)))
			set.labels = append(set.labels, label...)
		}
	}
	if err == nil && uint64(len(set.labels)) > uint64(match.MaxID) {
		err = errors.New("the rules' ids and tags are over the limit of 4 GiB")
	}
	if err != nil {
		return nil, err
	}
	set.index.Tune()
	runtime.GC() // posts then reuse the memory that loading left, rather than wait for new pages or for a collection
	return set, nil
}

// shortLabelBytes cover a short id and its length.
const shortLabelBytes = 12

func (s *ruleSet) prefetchLabels(ids []match.ID) {
	for _, id := range ids {
		prefetch.Memory(unsafe.Pointer(&s.labels[id]), shortLabelBytes)
	}
}

// appendLabels appends the labels of ids, separated by commas.
func (s *ruleSet) appendLabels(dst []byte, ids []match.ID) []byte {
	for i, id := range ids {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, s.labels[id+2:][:binary.LittleEndian.Uint16(s.labels[id:])]...)
	}
	return dst
}
