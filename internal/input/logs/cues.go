package logs

import (
	"bytes"
	"sync"
)

// A cueSet says whose cues a line may hold.
type cueSet uint64

// cueOf returns the bit of dialects[i]. Past 63 dialects some share one, which costs only a pattern tried in vain.
func cueOf(i int) cueSet { return 1 << (i % 63) }

// lastWordsCue is the bit for what a process says before its stack is printed.
const lastWordsCue cueSet = 1 << 63

// A cueIndex finds every cue in one pass over a line, which is how nearly all
// of a large log is dismissed without a regular expression.
type cueIndex struct {
	bucketOf [1 << 16]uint16 // by the hash of a cue's first bytes; 0 is none
	buckets  [][]cue
}

type cue struct {
	skeleton []byte
	owner    cueSet
}

// cueHashBytes is how many bytes are hashed, and so the length of the shortest cue.
const cueHashBytes = 4

func cueHash(window uint32) uint16 { return uint16(window * 2654435761 >> 16) }

var allCues = sync.OnceValue(func() *cueIndex {
	index := &cueIndex{buckets: make([][]cue, 1)}
	for i, d := range dialects {
		index.add(d.cues, cueOf(i))
	}
	index.add(lastWordsCues, lastWordsCue)
	index.add(stacklessCues, lastWordsCue)
	return index
})

func (x *cueIndex) add(cues []string, owner cueSet) {
	for _, text := range cues {
		skeleton := appendSkeleton(nil, text)
		var window uint32
		for _, c := range skeleton[:cueHashBytes] {
			window = window<<8 | uint32(c)
		}
		bucket := &x.bucketOf[cueHash(window)]
		if *bucket == 0 {
			*bucket = uint16(len(x.buckets))
			x.buckets = append(x.buckets, nil)
		}
		x.buckets[*bucket] = append(x.buckets[*bucket], cue{skeleton, owner})
	}
}

func (x *cueIndex) find(skeleton []byte) (found cueSet) {
	var window uint32
	for i, c := range skeleton {
		window = window<<8 | uint32(c)
		bucket := x.bucketOf[cueHash(window)]
		if bucket == 0 || i < cueHashBytes-1 {
			continue
		}
		for _, candidate := range x.buckets[bucket] {
			if bytes.HasPrefix(skeleton[i+1-cueHashBytes:], candidate.skeleton) {
				found |= candidate.owner
			}
		}
	}
	return found
}

// appendSkeleton writes each run of digits as "0" and each run of blanks as one
// space, so that the cue "#00 pc" is also found in "#7   pc".
func appendSkeleton(skeleton []byte, text string) []byte {
	var last byte
	for i := range len(text) {
		c := text[i]
		switch {
		case isDigit(c):
			c = '0'
		case c == '\t':
			c = ' '
		}
		if c != last || c != '0' && c != ' ' {
			skeleton = append(skeleton, c)
		}
		last = c
	}
	return skeleton
}
