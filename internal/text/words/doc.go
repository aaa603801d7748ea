// Package words splits text into the words, tags and links that rules see, and
// folds them for comparison. Rules and posts go through the same code, so the
// two cannot disagree about what a word is.
package words

// Version numbers the word rules: how this package splits and folds text, and which terms package clause reads from a
// post. It rises with every change that gives some text other terms. Whatever stores words records it, and is rebuilt
// from the posts when it differs.
const Version = 2
