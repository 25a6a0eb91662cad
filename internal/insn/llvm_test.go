package insn

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/fixture"
)

var (
	//       1c:      	ldr	x0, [x1]
	listingLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+(\S.*)$`)
	// What LLVM adds for the reader: "<unknown>", "<start+0x10>", "// =16", "@ imm = #4".
	remark = regexp.MustCompile(`(<.*|//.*|@.*|# .*)$`)
)

// disassemble returns llvm-objdump's text for each instruction by its offset, and "" for one that it does not know.
func (target target) disassemble(t *testing.T, code []byte, features string) map[int]string {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "code.bin", code)
	fixture.Write(t, dir, "code.s", `.incbin "code.bin"`+"\n")
	fixture.Run(t, dir, "llvm-mc-19", "-triple="+target.triple, "-filetype=obj", "code.s", "-o", "code.o")
	fixture.Run(t, dir, "llvm-objcopy-19", "--strip-all", "code.o") // Mapping symbols would call it data.
	out := fixture.Run(t, dir, "llvm-objdump-19", "-dz", "--no-show-raw-insn", "--no-print-imm-hex", "--x86-asm-syntax=intel",
		"--triple="+target.triple, "--mattr="+features, "code.o")
	texts := map[int]string{}
	for _, match := range listingLine.FindAllStringSubmatch(string(out), -1) {
		offset, _ := strconv.ParseInt(match[1], 16, 64)
		texts[int(offset)] = strings.Join(strings.Fields(remark.ReplaceAllString(match[2], "")), " ")
	}
	return texts
}

// samples returns some words that each form of a table matches.
func samples(table formTable, each int) []uint32 {
	random := rand.New(rand.NewPCG(1, 2))
	var words []uint32
	for _, f := range table() {
		for range each {
			words = append(words, f.value|random.Uint32()&^f.mask)
		}
	}
	return words
}

func littleEndian(words []uint32) (code []byte) {
	for _, word := range words {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	return code
}

// Each of these turns on what implies it too, so "sve" stands for SVE2 as well.
var arm64Features = map[Extension]string{
	LSE: "lse", RCpc: "rcpc", DotProd: "dotprod", I8MM: "i8mm", BF16: "bf16", FP16: "fullfp16", FHM: "fp16fml", RDM: "rdm",
	CRC32: "crc", AES: "aes", SHA2: "sha2", SHA3: "sha3", PAuth: "pauth", MTE: "mte", MOPS: "mops", SVE: "sve", SVE2: "sve2",
	SVEI8MM: "i8mm", SVEBF16: "bf16", SME: "sme", SME2: "sme2",
}

// An instruction must not be blamed on an extension without which LLVM decodes it.
func TestARM64ExtensionsAgreeWithLLVM(t *testing.T) {
	words := samples(arm64Forms, 25)
	random := rand.New(rand.NewPCG(3, 4))
	for range 6000 {
		words = append(words, random.Uint32())
	}
	byExtension := map[Extension][]uint32{}
	for _, word := range words {
		needs := decodeARM64(word, 0).Needs
		byExtension[needs] = append(byExtension[needs], word)
	}
	for extension, feature := range arm64Features {
		code := littleEndian(byExtension[extension])
		with := arm64.disassemble(t, code, "+all")
		if !slices.ContainsFunc(slices.Collect(maps.Values(with)), func(text string) bool { return text != "" }) {
			t.Errorf("LLVM knows no sample of %s", extension)
		}
		without := "+v9.4a,+crypto,+sha3,+fp16fml,+mte,+sme2,+sme-i16i64,+sme-f64f64,-" + feature
		if extension == SVE || extension == SVE2 {
			without += ",-sme"
		}
		for offset, text := range arm64.disassemble(t, code, without) {
			// LLVM always knows smstart and smstop, so that code can test for SME and then use them.
			if text != "" && text == with[offset] && !strings.HasPrefix(text, "smst") {
				t.Errorf("%08x %q is said to need %s", byExtension[extension][offset/4], text, extension)
			}
		}
	}
}

func TestFormsReadAsLLVMPrintsThem(t *testing.T) {
	swapHalves := func(word uint32) uint32 { return word<<16 | word>>16 }
	const nop = 0xbf00
	for _, c := range []struct {
		target target
		table  formTable
		store  func(uint32) uint32
	}{
		{arm64, arm64Forms, func(word uint32) uint32 { return word }},
		{arm, armForms, func(word uint32) uint32 { return word }},
		{thumb, thumb32Forms, swapHalves},
		{thumb, thumb16Forms, func(half uint32) uint32 { return half&0xffff | nop<<16 }},
	} {
		var words []uint32
		for _, word := range samples(c.table, 20) {
			// The nops let LLVM find its step after an unknown word, and end any "it" block.
			words = append(words, c.store(word), nop<<16|nop, nop<<16|nop)
		}
		code := littleEndian(words)
		compared := 0
		for offset, want := range c.target.disassemble(t, code, c.target.features) {
			in, _ := Decode(c.target.abi, code[offset:], uint64(offset), c.target.thumb)
			if offset%12 != 0 || want == "" || in.Opaque || in.Direct || strings.Contains(in.Text, "…") || aliases.MatchString(want) {
				continue
			}
			if compared++; plain(in.Text) != plain(want) {
				t.Errorf("%s: % x is %q, and to LLVM %q", c.target.triple, code[offset:offset+4], in.Text, want)
			}
		}
		if compared < 20 {
			t.Errorf("%s: only %d instructions were compared", c.target.triple, compared)
		}
	}
}

// aliases are where LLVM prefers another name than the manual's first, or reads a field that is given twice.
var aliases = regexp.MustCompile(`^(st(add|clr|eor|set|[su]m)|mrs|msr|clz|it.* al|adr|(lsl|lsr|asr|ror|rrx)s?\.w .*#|rrx|trap|__brkdiv0|ldm r\d,)`)

func plain(text string) string {
	return strings.NewReplacer(".w ", " ", ", #0]", "]", "#-0", "#0").Replace(text)
}

func TestX86LengthsAgreeWithLLVM(t *testing.T) {
	const slot = 32
	random := rand.New(rand.NewPCG(5, 6))
	starts := []string{"\xc5", "\xc4\xe1", "\xc4\xe2", "\xc4\xe3", "\x62\xf1\x7d\x48", "\x62\xf2\x7d\x48", "\x62\xf5\x7c\x48", "\x66\x0f\x38", "\x66\x0f\x3a", "\x48", "\x0f"}
	var code []byte
	for i := range 4000 {
		one := binary.LittleEndian.AppendUint64([]byte(starts[i%len(starts)]), random.Uint64())
		code = append(append(code, one...), strings.Repeat("\x90", slot-len(one))...)
	}
	texts := x8664.disassemble(t, code, "")
	compared := 0
	for offset := 0; offset < len(code); offset += slot {
		in, ok := Decode(arch.X8664, code[offset:], 0, false)
		if texts[offset] == "" || !ok && (code[offset] == 0x48 || code[offset] == 0x0f) {
			continue
		}
		size := 1
		for !listed(texts, offset+size) {
			size++
		}
		if compared++; in.Size != size {
			t.Errorf("% x is %q of %d bytes, and to LLVM %q", code[offset:offset+12], in.Text, in.Size, texts[offset])
		}
	}
	if compared < 500 {
		t.Errorf("only %d instructions were compared", compared)
	}
}

func listed(texts map[int]string, offset int) bool {
	_, ok := texts[offset]
	return ok
}
