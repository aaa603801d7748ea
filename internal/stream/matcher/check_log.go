package matcher

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/stream"
)

// CheckLog refuses a log that ends before the saved matches or enrichments do. OpenMatcher would too, but this waits for
// nothing, so a standalone server can ask before it takes any write.
func (s *Service) CheckLog(ctx context.Context) error {
	head := s.config.Log.OpenedAt()
	for _, enriched := range []bool{false, true} {
		saver, err := s.Lane(enriched).OpenSaver(ctx, stream.AllShards)
		if err != nil {
			return err
		}
		if _, most := saver.Reach(); most > head {
			return errors.New("the log ends before what has already been matched. " + moveLogAway)
		}
	}
	if s.config.Results.Position() > head {
		return errors.New("the log ends before what has already been enriched. " + moveLogAway)
	}
	return nil
}
