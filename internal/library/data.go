package library

import (
	"cmp"

	"epitaph/internal/dwarf"
	"epitaph/internal/object"
)

// Inspect returns a new reader of the library's variables and types, or nil if it has no DWARF.
func (l *Library) Inspect() *dwarf.Inspector {
	l.mu.Lock()
	defer l.mu.Unlock()
	if data := l.debugData(); data != nil {
		return data.Inspect()
	}
	return nil
}

// DataAt returns the symbol of the global that holds an address, or a zero one.
func (l *Library) DataAt(address uint64) object.Symbol {
	if data, ok := As[object.DataReader](cmp.Or(l.named, l.loaded)); ok {
		return data.DataAt(address)
	}
	return object.Symbol{}
}

// SlotTarget reports whether the loader puts a symbol's address in a slot, and what is known of that symbol.
func (l *Library) SlotTarget(slot uint64) (target object.Symbol, isSlot bool) {
	if data, ok := As[object.DataReader](l.binary); ok {
		return data.SlotTarget(slot)
	}
	return target, false
}
