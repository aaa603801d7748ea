package projection

import (
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
)

// Topic is a kind of thing that is cached, such as posts or profiles. The package that writes the things declares it.
type Topic string

// Everything has no names. It means that invalidations were missed, so that nothing cached can be trusted.
const Everything Topic = "*"

// Invalidations lists, for each topic, the names of the things that have changed. A name may be any bytes.
type Invalidations map[Topic][]string

// Add notes that some things have changed. Without any, it does nothing.
func (inv *Invalidations) Add(topic Topic, names ...string) {
	if len(names) > 0 {
		inv.merge(Invalidations{topic: names})
	}
}

// Has reports whether the topic is present, with names or without.
func (inv *Invalidations) Has(topic Topic) bool {
	_, found := (*inv)[topic]
	return found
}

func (inv *Invalidations) merge(other Invalidations) {
	for topic, names := range other {
		if *inv == nil {
			*inv = Invalidations{}
		}
		(*inv)[topic] = append((*inv)[topic], names...)
	}
}

// Encode returns the invalidations as they travel between nodes.
func (inv *Invalidations) Encode() []byte {
	var data []byte
	for topic, names := range *inv {
		data = pack.AppendBytes(data, topic)
		data = pack.AppendUint(data, len(names))
		for _, name := range names {
			data = pack.AppendBytes(data, name)
		}
	}
	return data
}

// DecodeInvalidations reverses Encode.
func DecodeInvalidations(data []byte) (Invalidations, error) {
	inv := Invalidations{}
	r := pack.NewReader(data)
	for len(r.Rest()) > 0 {
		topic := Topic(r.Text())
		names := make([]string, r.Count())
		for i := range names {
			names[i] = r.Text()
		}
		inv[topic] = names
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading invalidations: %w", r.Err())
	}
	return inv, nil
}
