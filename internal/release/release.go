// Package release names this version of Epitaph.
package release

// Version is a constant, not a build flag, so that every build of one commit is the same.
const Version = "0.2.0"
