// Package move copies a stopped installation from a data folder to a cluster ([Move]), or reshards it over more
// databases ([Spread]).
//
// It keeps no record of its progress. For each table, journal and file it reads what the target holds. If that is the
// start of what the source has, it adds the rest, and otherwise it copies the whole again. Then it reads the target
// back. So it can be killed at any point, and the source may even be used before it is run again. A flag in the
// target keeps nodes out until the end.
package move
