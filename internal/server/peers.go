package server

import "github.com/millrace/millrace/internal/cluster"

// Peers returns the processes that a feature can call. Keep the result, which also holds the feature's handlers.
func (e *Engine) Peers() cluster.Peers {
	if e.config.clustered() {
		return e.Node
	}
	return new(cluster.Solo)
}
