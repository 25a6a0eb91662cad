package insn

import (
	"slices"
	"strings"
)

// This file judges an x86 instruction by a debugger's text for it, in either syntax. It is coarser than the rules for bytes.

// mnemonics has the starts of each extension's mnemonics. The first row that fits counts.
var mnemonics = []struct {
	needs  Extension
	starts string
}{
	{AMX, "tile tdp ldtilecfg sttilecfg"},
	{AVX512, "kmov kand kor kxor kxnor knot kshift kunpck vpternlog vmovdqu8 vmovdqu16 vmovdqu32 vmovdqu64 vmovdqa32 vmovdqa64 vpxord vpxorq vpermt2 vpermi2 vcvtusi"},
	{FMA, "vfmadd vfmsub vfnmadd vfnmsub"},
	{F16C, "vcvtph2ps vcvtps2ph"},
	{AVX2, "vpbroadcast vbroadcasti128 vinserti128 vextracti128 vperm2i128 vpermq vpermd vpermps vpermpd vgather vpgather vpsllv vpsrlv vpsrav vpblendd vpmaskmov"},
	{BMI2, "shlx shrx sarx rorx mulx pdep pext bzhi"},
	{BMI1, "andn bextr blsi blsr blsmsk"},
	{POPCNT, "popcnt"},
	{MOVBE, "movbe"},
	{ADX, "adcx adox"},
	{AESNI, "aes"},
	{PCLMUL, "pclmul"},
	{SHANI, "sha1 sha256"},
	{RDRAND, "rdrand"},
	{RDSEED, "rdseed"},
	{SSE42, "crc32 pcmpestr pcmpistr pcmpgtq"},
	{SSE41, "pmulld pmuldq pblend blendp blendv ptest rounds roundp pinsrb pinsrd pinsrq pextrb pextrd pextrq pmovzx pmovsx pminsd pmaxsd pminud pmaxud insertps extractps pcmpeqq"},
	{SSSE3, "pshufb palignr pabs phadd phsub pmaddubsw pmulhrsw psign"},
}

// ExtensionOfText returns the extension that "vmovups (%rsi),%ymm0" needs, or "" if its text does not tell.
func ExtensionOfText(text string) Extension {
	mnemonic, operands, _ := strings.Cut(strings.TrimSpace(text), " ")
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(operands, part) })
	}
	if has("zmm", "{k", "{%k") {
		return AVX512
	}
	isSSE := has("xmm") && !strings.HasPrefix(mnemonic, "v")
	for _, row := range mnemonics {
		for start := range strings.FieldsSeq(row.starts) {
			// SSE2's andnps and pextrw start as BMI's andn and pext do.
			if strings.HasPrefix(mnemonic, start) && (!isSSE || row.needs != BMI1 && row.needs != BMI2) {
				return row.needs
			}
		}
	}
	switch {
	case has("ymm") && strings.HasPrefix(mnemonic, "vp") && !strings.HasPrefix(mnemonic, "vperm") && mnemonic != "vptest":
		return AVX2
	case strings.HasPrefix(mnemonic, "vzero"), strings.HasPrefix(mnemonic, "v") && has("xmm", "ymm"):
		return AVX
	}
	return ""
}

// IsTrapText reports whether the text is that of a compiler's trap.
func IsTrapText(text string) bool { return strings.HasPrefix(text, "ud2") }

// ExtensionOfHeader returns the extension whose intrinsics gcc and clang keep in that file, or "".
func ExtensionOfHeader(name string) Extension {
	if strings.HasPrefix(name, "avx512") {
		return AVX512
	}
	return map[string]Extension{
		"avxintrin.h": AVX, "avx2intrin.h": AVX2, "fmaintrin.h": FMA, "f16cintrin.h": F16C, "bmi2intrin.h": BMI2, "shaintrin.h": SHANI,
	}[name]
}
