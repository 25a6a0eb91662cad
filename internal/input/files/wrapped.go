package files

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"epitaph/internal/blockcache"
	"epitaph/internal/inflate"
)

// measuredSize bounds a single compressed file, whose size takes a pass to find.
type measuredSize struct {
	*share
	measure func() (int64, error)
}

func (m *measuredSize) size() int64 {
	size, _ := m.measure()
	return size
}

// unwrap makes a gzip, xz or zstd file stand for what it holds, and sniffs that.
func (e *expansion) unwrap(file *File, compression inflate.Format) format {
	bound := &measuredSize{share: e.budget.share(file.content.size())}
	c := &compressed{packed: file.content, format: compression, inflater: e.inflater, bound: bound}
	file.content, file.crc = c, 0
	found := file.sniff()
	head := c.prefix
	bound.measure = sync.OnceValues(func() (int64, error) {
		// A stated size is wrong in a file that was cut or has several members, so a library's own header must agree.
		limit, _ := bound.limit()
		if size := endOfSectionTable(head); size > 0 && size <= limit && size == statedSize(c.packed, compression) {
			return size, nil
		}
		return io.Copy(io.Discard, c.stream(streamBuffer))
	})
	if found.needsSize && file.content == c {
		if _, err := bound.measure(); err != nil {
			file.fail(err)
			return format{}
		}
	}
	return found
}

// endOfSectionTable returns where an ELF file's section table ends, as linkers write that last.
func endOfSectionTable(head []byte) int64 {
	if !bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		return 0
	}
	var h32 elf.Header32
	var h64 elf.Header64
	if _, err := binary.Decode(head, binary.LittleEndian, &h64); err == nil && elf.Class(h64.Ident[elf.EI_CLASS]) == elf.ELFCLASS64 {
		return int64(h64.Shoff) + int64(h64.Shnum)*int64(h64.Shentsize)
	}
	if _, err := binary.Decode(head, binary.LittleEndian, &h32); err == nil {
		return int64(h32.Shoff) + int64(h32.Shnum)*int64(h32.Shentsize)
	}
	return 0
}

// statedSize returns what a compressed file says that it inflates to, or 0.
func statedSize(packed content, compression inflate.Format) int64 {
	if compression == inflate.Zstd {
		var header zstd.Header
		if head, _ := readHead(packed, zstd.HeaderMaxSize); header.Decode(head) != nil {
			return 0
		}
		return int64(header.FrameContentSize)
	}
	tail := make([]byte, min(packed.size(), blockcache.BlockSize))
	if n, _ := packed.ReadAt(tail, packed.size()-int64(len(tail))); n < len(tail) || n < xzFooterSize {
		return 0
	}
	if compression == inflate.XZ {
		return sumOfXZIndex(tail)
	}
	return int64(binary.LittleEndian.Uint32(tail[len(tail)-4:])) // ISIZE, RFC 1952
}

const xzFooterSize = 12

// sumOfXZIndex adds up the blocks' sizes. The footer gives the length of the index
// before it: a zero, a count, and each block's packed and inflated size (xz format, 2.1.2 and 4).
func sumOfXZIndex(tail []byte) (sum int64) {
	footer := len(tail) - xzFooterSize
	start := int64(footer) - 4*(int64(binary.LittleEndian.Uint32(tail[footer+4:]))+1)
	if start < 0 {
		return 0
	}
	index := bytes.NewReader(tail[start+1 : footer])
	count, err := binary.ReadUvarint(index)
	for ; count > 0 && err == nil; count-- {
		var size uint64
		if _, err = binary.ReadUvarint(index); err == nil {
			size, err = binary.ReadUvarint(index)
		}
		sum += int64(size)
	}
	return sum
}
