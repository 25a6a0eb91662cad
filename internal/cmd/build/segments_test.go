package main

import (
	"errors"
	"testing"
)

func TestJoinDataSegments(t *testing.T) {
	const before, after = "\x00asm\x01\x00\x00\x00" + "\x05\x03\x01\x00\x01", "\x00\x02\x01n"
	// "c" at 6, and then "ab" at 1.
	const two = "\x0b\x0e\x02" + "\x00\x41\x06\x0b\x01c" + "\x00\x41\x01\x0b\x02ab"
	const one = "\x0b\x0d\x01" + "\x00\x41\x00\x0b\x07\x00ab\x00\x00\x00c"
	if got, err := joinDataSegments([]byte(before + two + after)); err != nil || string(got) != before+one+after {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := joinDataSegments([]byte(before + two[:9])); !errors.Is(err, errNotGoModule) {
		t.Errorf("cut short: got %v", err)
	}
}
