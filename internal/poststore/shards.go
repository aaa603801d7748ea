package poststore

// Shards returns the number of logical shards that posts are divided among.
func (*Store) Shards() int { return shards }
