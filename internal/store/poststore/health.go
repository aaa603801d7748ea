package poststore

import "context"

// Verify reads all of the index, and returns the first damage that it finds.
func (s *Store) Verify(ctx context.Context) error { return s.index.Verify(ctx) }

// DamageMet returns how often this process has met a damaged row of the index.
func (s *Store) DamageMet() uint64 { return s.index.DamageMet() }
