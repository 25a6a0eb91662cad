package files

import (
	"archive/tar"
	"bytes"
	"slices"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/object/formats"
)

// headSize is how much of a file is read to tell what it is.
const headSize = object.HeadSize

// format is what a file's first bytes say that it is.
type format struct {
	kind        Kind
	problem     message.Key
	args        message.Args
	needsSize   bool           // it cannot be read without its size
	compression inflate.Format // of a single compressed file
	isPackage   bool
	isTar       bool // an archive that is none of these three is a zip
}

var unknown = format{kind: Other, problem: message.FileUnknown}

// signatures are tried in order, before any test for text.
var signatures = []struct {
	matches func(head []byte) bool
	format
}{
	{isCore, format{kind: Core}},
	{startsWith("MDMP\x93\xa7"), format{kind: Minidump}},
	{func(head []byte) bool { return formats.Of(head) != nil }, format{kind: Symbols, needsSize: true}},
	{isTar, format{kind: Archive, isTar: true}},
	{startsWith("PK\x03\x04", "PK\x05\x06", "PK\x07\x08"), format{kind: Archive, needsSize: true}},
	{startsWith("\x1f\x8b\x08"), format{kind: Archive, needsSize: true, compression: inflate.Gzip}},
	{startsWith("\xfd7zXZ\x00"), format{kind: Archive, needsSize: true, compression: inflate.XZ}},
	{startsWith("\x28\xb5\x2f\xfd"), format{kind: Archive, needsSize: true, compression: inflate.Zstd}},
	{startsWith("\x04\x22\x4d\x18"), format{kind: Archive, needsSize: true, compression: inflate.LZ4}},
	{isTombstoneProto, format{kind: Protobuf}},

	{startsWith(debMagic), format{kind: Archive, needsSize: true, isPackage: true}},
	{startsWith("!<arch>\n", "!<thin>\n"), unsupported(message.FileStaticLibrary)},
	{startsWith("\xed\xab\xee\xdb"), packed("term.rpm", "rpm2cpio FILE | cpio -id")},
	{startsWith("7z\xbc\xaf\x27\x1c"), packed("term.7z", "7z x FILE")},
	{startsWith("Rar!\x1a\x07"), packed("term.rar", "unrar x FILE")},
	{startsWith("MSCF\x00\x00\x00\x00"), packed("term.cab", "cabextract FILE")}, // a symbol store's .pd_ and .dl_
	{isBzip2, packed("term.bzip2", "bzip2 -dk FILE")},

	{isPicture, format{kind: Other, problem: message.FilePicture}},
	{startsWith("%PDF-"), format{kind: Other, problem: message.FileDocument}},
}

func unsupported(problem message.Key) format { return format{kind: Unsupported, problem: problem} }

func packed(what message.Key, command string) format {
	return format{kind: Unsupported, problem: message.FilePacked, args: message.Args{message.Term: what, message.OtherTerm: command}}
}

func classify(head []byte) format {
	if len(head) == 0 {
		return format{kind: Other, problem: message.FileEmpty}
	}
	for _, signature := range signatures {
		if signature.matches(head) {
			return signature.format
		}
	}
	return classifyText(head)
}

func startsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool { return hasAt(head, 0, magics...) }
}

func hasAt(head []byte, offset int, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	})
}

// isCore looks for ET_CORE in e_type, in the byte order that EI_DATA gives.
func isCore(head []byte) bool {
	return hasAt(head, 0, "\x7fELF") &&
		(hasAt(head, 5, "\x01") && hasAt(head, 16, "\x04\x00") || hasAt(head, 5, "\x02") && hasAt(head, 16, "\x00\x04"))
}

// isTar accepts the oldest format, which has no magic number, by its header's checksum.
func isTar(head []byte) bool {
	if hasAt(head, 257, "ustar\x00", "ustar  \x00") {
		return true
	}
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return err == nil
}

func isBzip2(head []byte) bool { return hasAt(head, 0, "BZh") && hasAt(head, 4, "1AY&SY") }

func isPicture(head []byte) bool {
	return hasAt(head, 0, "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "II*\x00", "MM\x00*") ||
		hasAt(head, 0, "RIFF") && hasAt(head, 8, "WEBP") ||
		hasAt(head, 0, "BM") && hasAt(head, 6, "\x00\x00\x00\x00") ||
		hasAt(head, 4, "ftypheic", "ftypmif1", "ftypavif")
}
