package memo

import "testing"

func TestAsksOnceUntilItIsFull(t *testing.T) {
	calls := 0
	double := Of(func(n int) int { calls++; return 2 * n })
	if first, second := double(21), double(21); first != 42 || second != 42 || calls != 1 {
		t.Fatalf("asking twice took %d calls", calls)
	}
	for n := range maxKept {
		if got := double(-n); got != -2*n {
			t.Fatalf("got %d for %d", got, -n)
		}
	}
	if before := calls; double(21) != 42 || calls != before+1 {
		t.Errorf("it still remembers the first of %d answers", calls)
	}
}
