package files

import (
	"fmt"
	"sync"

	"epitaph/internal/message"
)

// budget is what one input, with all that is inside it, may still use.
type budget struct {
	entries int // spent only while listing

	mu       sync.Mutex
	inflated int64
	excess   int64
}

func newBudget() *budget {
	return &budget{entries: maxEntries, inflated: maxInflatedInAll, excess: maxExcess}
}

// refuseExcess is for an input that will pass a limit anyway: reading its first gigabyte would only delay saying so.
func (b *budget) refuseExcess() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.excess = 0
}

// share is one compressed file's draw on a budget.
type share struct {
	budget *budget
	usual  int64 // how far it may inflate without drawing on the excess
	used   int64
}

func (b *budget) share(compressedSize int64) *share {
	return &share{budget: b, usual: min(compressedSize, maxInflated) * usualRatio}
}

// limit returns how far the file may inflate, and the error for going further.
func (s *share) limit() (int64, error) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	limit, err := int64(maxInflated), limitError{message.LimitSize, maxInflated}
	if inAll := s.used + s.budget.inflated; inAll < limit {
		limit, err = inAll, limitError{message.LimitSizeInAll, maxInflatedInAll}
	}
	if byRatio := max(s.used, s.usual) + s.budget.excess; byRatio < limit {
		limit, err = byRatio, limitError{message.LimitRatio, maxExcess}
	}
	return limit, err
}

// reach records that the file inflates to at least size bytes.
func (s *share) reach(size int64) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inflated = max(0, b.inflated-max(0, size-s.used))
	b.excess = max(0, b.excess-max(0, size-max(s.used, s.usual)))
	s.used = max(s.used, size)
}

// limitError names the limit on inflating that was met. File.explain adds the file's name.
type limitError struct {
	sentence message.Key
	size     int64
}

func (e limitError) args() message.Args {
	return message.Args{message.Term: sizeText(e.size), message.Count: usualRatio}
}

func (e limitError) Error() string { return e.sentence.With(e.args()).Error() }

func sizeText(size int64) string {
	if size >= 1<<30 {
		return fmt.Sprint(size>>30, " GiB")
	}
	return fmt.Sprint(size>>20, " MiB")
}
