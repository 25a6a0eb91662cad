package breakpad

import (
	"bytes"
	"math"

	"epitaph/internal/object"
)

// record is what is left of one line. It keeps its first error, so a line is read straight through.
type record struct {
	rest []byte
	bad  bool
}

func newRecord(line []byte) record { return record{rest: bytes.TrimRight(line, "\r\n")} }

// skip steps over the given words, if they come next.
func (r *record) skip(words string) bool {
	n := len(words)
	if len(r.rest) < n || string(r.rest[:n]) != words || len(r.rest) > n && r.rest[n] != ' ' {
		return false
	}
	r.rest = r.rest[min(n+1, len(r.rest)):]
	return true
}

func (r *record) hex() uint64 { return r.number(16) }

// decimal reads a line number or an id. Some writers give -1 for one that is not known.
func (r *record) decimal() uint32 {
	if r.skip("-1") {
		return math.MaxUint32
	}
	n := r.number(10)
	r.bad = r.bad || n > math.MaxUint32
	return uint32(n)
}

func (r *record) number(base uint64) (n uint64) {
	const mostDigits = 16
	var word []byte
	word, r.rest, _ = bytes.Cut(r.rest, []byte{' '})
	r.bad = r.bad || len(word) == 0 || len(word) > mostDigits
	for _, c := range word {
		digit := digitOf(c)
		r.bad = r.bad || digit >= base
		n = n*base + digit
	}
	return n
}

func digitOf(c byte) uint64 {
	switch {
	case c >= '0' && c <= '9':
		return uint64(c - '0')
	case c|0x20 >= 'a' && c|0x20 <= 'f':
		return uint64(c|0x20-'a') + 10
	}
	return math.MaxUint8
}

// span reads an address and a size.
func (r *record) span() Range {
	start := r.hex()
	return Range{Start: start, End: object.EndOf(start, r.hex())}
}

// name takes the rest of the line.
func (r *record) name() string {
	if string(r.rest) == omitted {
		return ""
	}
	return string(r.rest)
}

// isLineRecord tells "1a2b 4 17 3" from the records that start with a keyword, such as FILE and FUNC.
func isLineRecord(line []byte) bool {
	return len(line) > 1 && digitOf(line[0]) < 16 && (line[1] == ' ' || digitOf(line[1]) < 16)
}
