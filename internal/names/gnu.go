package names

import "github.com/ianlancetaylor/demangle"

// DemangleAsGNU is Demangle in the spelling of GNU's tools, for those that read their output.
func DemangleAsGNU(symbol string) (name string) {
	if name = Demangle(symbol); name == symbol {
		return symbol
	}
	defer func() { _ = recover() }() // as in decode
	if gnu, err := demangle.ToString(symbol, demangle.MaxLength(maxDemangledBits)); err == nil {
		name = gnu
	}
	return name
}
