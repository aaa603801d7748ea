// Package server puts the server together. It is the only package that knows all the others.
//
// [Serve] listens, opens the database and the log, and opens each [Feature] that features.go lists. The same features
// then run in one of two modes: standalone.go has them call each other directly, and node.go joins them to a cluster,
// where one node at a time is the pipeline (pipeline.go). What follows each transaction of the store is in commit.go,
// for both.
package server
