package core

import (
	"slices"
	"strings"
	"unicode"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
)

// maxLibcData is more than glibc's data and bss.
const maxLibcData = 256 << 10

// abortMessage finds what glibc printed for a failed assertion or a damaged heap. It copies the text to pages of their
// own, after their size, and points __abort_msg at them (sysdeps/posix/libc_fatal.c). No symbols are needed to find that.
func (r *reader) abortMessage() string {
	i := slices.IndexFunc(r.Dump.Images, func(image crash.Mapping) bool {
		name := crash.ModuleOf(image.Path)
		return strings.HasPrefix(name, "libc.so.") || strings.HasPrefix(name, "libc-2.")
	})
	if i < 0 { // it may be linked in
		i = slices.IndexFunc(r.Dump.Images, func(image crash.Mapping) bool { return image.Holds(r.auxv[auxEntry]) })
	}
	if i < 0 {
		return ""
	}
	libc := r.Dump.Images[i]
	for _, m := range r.Mappings {
		if m.Start.Value < libc.Start.Value || m.Start.Value > libc.End.Value || !strings.Contains(m.Perms, "w") {
			continue
		}
		for word := range r.memory.Read(m.Start.Value, int(min(m.End.Value-m.Start.Value, maxLibcData))).Each(uint64(r.word)) {
			if text := r.abortMessageAt(r.wordAt(word, 0)); text != "" {
				return text
			}
		}
	}
	return ""
}

func (r *reader) abortMessageAt(address uint64) string {
	const sizeField = 4
	if address == 0 || address%arch.PageSize != 0 {
		return ""
	}
	size := r.memory.Read(address, sizeField).U32(0)
	if size == 0 || size%arch.PageSize != 0 || size > maxPageSize {
		return ""
	}
	pages := r.memory.Read(address, int(size)).From(sizeField)
	text := pages.Text()
	isOdd := func(c rune) bool { return !unicode.IsPrint(c) && !unicode.IsSpace(c) }
	isAll := len(text) == dump.MaxText || !slices.ContainsFunc(pages.From(uint64(len(text))), func(b byte) bool { return b != 0 })
	if !strings.HasSuffix(text, "\n") || strings.ContainsFunc(text, isOdd) || !isAll {
		return ""
	}
	return strings.TrimSpace(text)
}
