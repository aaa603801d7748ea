package eventlog

import "context"

// LoadWindow fills the dedup window of a sequencer that is not yet running. stored are the newest fingerprints up to a
// position, oldest first. The rest are read from the log, so writing need not wait for the store to catch up.
func (s *Sequencer) LoadWindow(ctx context.Context, stored []Fingerprint, position Position) error {
	for i := range stored {
		if i+lookAhead < len(stored) {
			s.dedup.prefetch(&stored[i+lookAhead])
		}
		s.dedup.add(&stored[i])
	}
	for position = max(position, s.log.Floor()); position < s.log.Head(); {
		f, err := s.log.After(ctx, position)
		if err != nil {
			return err
		}
		for e := range Events(f) {
			if e.Kind.HasPost() {
				fingerprint := FingerprintOf(e)
				s.dedup.add(&fingerprint)
			}
		}
		position = f.End()
	}
	return nil
}
