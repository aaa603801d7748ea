// Package search finds and counts the stored posts that a rule matches, for readers who wait for the answer.
//
// The store does the finding (poststore.Search), and the timelines decide what a viewer may see. This package makes
// pages of the results, and shares out time so that no search holds up intake or another search (admission.go).
package search
