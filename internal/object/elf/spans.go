package elf

import (
	"cmp"
	"slices"
	"sort"
)

// span is the code that one symbol covers.
type span struct {
	start, end uint64
	name       uint32 // an offset into the table's names
	index      uint32 // in the table
	// outer is the nearest earlier span that ends later, or -1.
	outer    int32
	table    uint8
	thumb    bool
	indirect bool
	unsized  bool
}

// spans is sorted by start. Of those that start together, the preferred one is last.
type spans []span

// preferLarger is llvm-symbolizer's choice among aliases: the larger, then the later in the table.
func preferLarger(a, b span) int {
	return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.table, b.table), cmp.Compare(a.index, b.index))
}

func sortSpans(s []span, prefer func(a, b span) int) spans {
	slices.SortFunc(s, func(a, b span) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return prefer(a, b)
	})
	for i := range s {
		outer := int32(i - 1)
		for outer >= 0 && s[outer].end <= s[i].end {
			outer = s[outer].outer
		}
		s[i].outer = outer
	}
	return s
}

// at returns the span that covers the address and starts last, after its aliases.
func (s spans) at(address uint64) spans {
	i := sort.Search(len(s), func(i int) bool { return s[i].start > address }) - 1
	for i >= 0 && s[i].end <= address {
		i = int(s[i].outer)
	}
	if i < 0 {
		return nil
	}
	first := i
	for first > 0 && i-first+1 < maxAliases && s[first-1].start == s[i].start && s[first-1].end > address {
		first--
	}
	return s[first : i+1]
}

// nextAbove returns the lowest of some sorted addresses that is above address, or else limit. It never passes limit.
func nextAbove(sorted []uint64, address, limit uint64) uint64 {
	if i := sort.Search(len(sorted), func(i int) bool { return sorted[i] > address }); i < len(sorted) {
		return min(sorted[i], limit)
	}
	return limit
}
