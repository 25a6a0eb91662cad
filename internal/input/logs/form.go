package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// A frameForm is one way to print a frame. Its pattern names the parts that it has:
//
//	number     the frame's number
//	path       the module
//	absolute   an address in the process
//	relative   an address in the module
//	symbol     a name
//	offset     from the symbol: decimal, or hex after "0x"
//	place      file:line
type frameForm struct {
	pattern
	basis crash.Basis // of a relative address
}

func form(basis crash.Basis, expression string) frameForm {
	return frameForm{expect(expression), basis}
}

func (f frameForm) parse(text string) (number int, frame crash.Frame, ok bool) {
	groups := f.match(text)
	if groups == nil {
		return 0, frame, false
	}
	part := func(name string) string { return f.group(groups, name) }
	frame = inModule(part("path"))
	frame.Address, frame.Basis = hexAddr(part("absolute")), crash.Absolute
	if relative := hexAddr(part("relative")); relative.Valid {
		frame.Address, frame.Basis, frame.Absolute = relative, f.basis, frame.Address
	}
	frame.Printed = printed(part("symbol"), offsetAddr(part("offset")), strings.Replace(part("place"), " : ", ":", 1))
	return numberOf(part("number")), frame, true
}

// parseFrame reads text by the first of the forms that fits it.
func parseFrame(forms []frameForm, text string) (number int, frame crash.Frame, ok bool) {
	for _, f := range forms {
		if number, frame, ok = f.parse(text); ok {
			break
		}
	}
	return number, frame, ok
}
