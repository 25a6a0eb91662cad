package object

// DataReader knows a module's globals, and the table through which its code reaches them.
type DataReader interface {
	// DataAt returns the global that holds an address, or a zero Symbol.
	DataAt(address uint64) Symbol
	// SlotTarget reports whether the loader puts a symbol's address in a slot, as it does in the global
	// offset table. The target has a Name if it is found by one, and an Address if it is in this module.
	SlotTarget(slot uint64) (target Symbol, isSlot bool)
}
