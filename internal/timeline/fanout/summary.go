package fanout

// Summary adds up one partition's updates, for a node that relays them and must be able to give a snapshot at any time.
// Asking the [Sender] for one with each update would cost as much as there are popular feeds.
type Summary struct{ whole Update }

// NewSummary starts from a snapshot.
func NewSummary(snapshot []byte) (*Summary, error) {
	s := new(Summary)
	return s, s.Add(snapshot)
}

// UnheardSummary is that of a partition whose owner has yet to speak. Pages wait for it on a node that starts from this.
func UnheardSummary(partition int) *Summary {
	return &Summary{Update{partition: partition, resuming: true}}
}

// Add takes in the next update.
func (s *Summary) Add(update []byte) error {
	u, err := DecodeUpdate(update)
	if err != nil {
		return err
	}
	u.popular = append(s.whole.popular, u.popular...)
	u.touched = nil
	s.whole = *u
	return nil
}

// Snapshot returns a function that encodes the updates so far as one, whatever is added later.
func (s *Summary) Snapshot() func() []byte { return s.whole.encode }
