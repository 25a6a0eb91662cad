package crash

import (
	"fmt"
	"strconv"
	"strings"
)

// Addr is an address or offset that may be absent. Zero is a real address, so
// absence needs a flag of its own. Its text form is unpadded lowercase hex.
type Addr struct {
	Value uint64
	Valid bool
	// Negative occurs only in Ascend faults, whose pc can lie below the kernel's entry.
	Negative bool
}

// At returns the address v.
func At(v uint64) Addr { return Addr{Value: v, Valid: true} }

// Known returns the address v if ok, and else an absent one.
func Known(v uint64, ok bool) Addr {
	if !ok {
		return Addr{}
	}
	return At(v)
}

// Between returns to - from, which may be negative.
func Between(from, to uint64) Addr {
	if to < from {
		return Addr{Value: from - to, Valid: true, Negative: true}
	}
	return At(to - from)
}

// ParseAddr reads hex digits, with or without "0x" and a minus sign.
func ParseAddr(text string) (Addr, error) {
	digits, negative := strings.CutPrefix(text, "-")
	v, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(digits), "0x"), 16, 64)
	if err != nil {
		return Addr{}, fmt.Errorf("%.40q is not a hexadecimal address", text)
	}
	return Addr{Value: v, Valid: true, Negative: negative}, nil
}

// String returns "0x2a1a48", or "" for an absent address.
func (a Addr) String() string {
	switch {
	case !a.Valid:
		return ""
	case a.Negative:
		return "-0x" + strconv.FormatUint(a.Value, 16)
	}
	return "0x" + strconv.FormatUint(a.Value, 16)
}

// MarshalText implements encoding.TextMarshaler.
func (a Addr) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Addr) UnmarshalText(text []byte) (err error) {
	*a = Addr{}
	if len(text) > 0 {
		*a, err = ParseAddr(string(text))
	}
	return err
}
