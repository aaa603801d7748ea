package match

import (
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// priorWeight is the number of sampled posts at which traffic counts as much as the guess.
const priorWeight = 500

// rarity estimates the share of posts that have a term. It only steers where
// branches are filed: a bad estimate costs time, never a match.
type rarity struct {
	samples, branches float32
}

func (r rarity) frequency(s *slot, uses uint32) float32 {
	// A term that many rules name tends to be in many posts.
	guess := min(priorFrequency(s.term)+3*float32(uses)/(r.branches+1000), 1)
	return (float32(s.seen.Load()) + priorWeight*guess) / (r.samples + priorWeight)
}

// priorFrequency guesses from a term's kind and length alone.
func priorFrequency(term words.Term) float32 {
	switch field := term.Field(); {
	case term.IsPrefix():
		return [...]float32{2: 0.1, 3: 0.01, 4: 0.001, 5: 0.0001, 6: 0.00002}[min(term.Size(), 6)]
	case field == clause.Is, field == clause.Has, field == clause.Lang:
		return 0.3
	case field == clause.Sample:
		return float32(uint64(1)<<term.Size()) / 100
	case field == clause.PlaceCountry, field == clause.Label, field == clause.AuthorList, field == clause.WordList,
		field == clause.Source, field == clause.Type,
		field >= clause.Followers && field <= clause.Listed:
		return 0.05
	case field == clause.Meta, field == clause.MetaNumber, field == clause.Host, field == clause.Location:
		return 0.001
	case field == clause.Contains, field == clause.URLContains, field == clause.Written:
		return [...]float32{1: 0.9, 2: 0.3, 3: 0.03, 4: 0.003, 5: 0.0005, 6: 0.0001, 7: 0.00003, 8: 0.00001}[term.Size()]
	case field <= clause.BioLocation && term.Size() <= 4:
		return [...]float32{0, 0.02, 0.02, 0.001, 0.0001}[term.Size()]
	default:
		return 0.00001
	}
}
