package logs

import "strings"

// familyRunOns are the logs whose frames the general patterns of runon.go do not know. A line is
// one of them if it holds the literal, and the mark at least twice. It is cut at the space before each start.
var familyRunOns = []struct {
	literal      string
	mark, starts pattern
}{
	{" 0x", expect(`(?:^| )\d+ (?:[\w.+-]+\.dylib|CoreFoundation|[A-Z][\w ]*) 0x[0-9a-f]{3,16} (?:0xHEX \+ |[^ ]+ \+ \d|\(Missing UUID)`), expect(appleLineStart)},
	{"First throw call stack:", expect(`Terminating app|First throw call stack:`), expect(appleLineStart)},
	{"`", expect(windbgWide + ` ` + windbgWide), expect(` (?:\d+:\d{3}> |# Child-SP|start end |Exception(?:Address|Code|Flags): |NumberParameters|Parameter\[|[A-Z_]{8,}: |Subcode: )|` +
		`(?:[!+][^ ]+|\]|0x[^ ]+|Site|TEXT:|name|\.pdb|\.dll|\(deferred\))( )` + windbgRowStart)},
	{"!", expect(c10RowStart), expect(` (?:` + c10RowStart + `|Exception raised from|\w+Error: )`)},
	{"Stack EIP", expect(obsRowStart), expect(` (?:Thread [0-9A-F]+:|Stack EIP|Loaded modules|Date/Time|Fault address|[0-9A-F]{16}-)|(?:![^ ]+|Address)( )[0-9A-F]{16} `)},
	{"0x", expect(`\b0x[0-9A-F]{16} \([\w <(]`), expect(` (?:0x[0-9A-F]{16} \(|ERROR: SymGet|={9,} [OE]|SymInit)|[^:]( )[A-Za-z]:\\[^:]+:[^\\ ]`)},
	{"Unknown", expect(`\.(?i:dll|exe)![^ ]*\(.*?\) (?:Unknown|Line)`), expect(`(?:\) Unknown|C\+\+|Code\]|stack:|\.)( )(?:>|\[|[\w.-]+(?: [A-Z]\w+)?\.(?i:dll|exe)!|Call stack)`)},
	{"=>0 0x", expect(`\d 0xHEX .*?\)`), expect(` (?:=>0 0x|\d+ 0xHEX [\w(]|Register dump|Stack dump|Backtrace:|Modules:|Threads:|PE |ELF |0xHEX [^ (]+\+0xHEX: )`)},
	{"0x", expect(`(?:pplication name|应用程序名称)[:：]`), expect(` (?:Faulting application name|[错出][误错]应用程序名称)`)},
	{"by 0x", expect(`\b(?:at|by) 0x[0-9A-F]+: `), expect(` ==\d+==|[^=]( )(?:at|by) 0x[0-9A-F]+: `)},
	{"Binary file ", expect(`Binary file "`), expect(` (?:Binary file "|File "|Fatal Python error|Current thread|Thread 0x|Extension modules)`)},
	{" line ", expect(`File "[^"]+", line \d+ in |Fatal Python error: `), expect(` (?:File "|Fatal Python error|Current thread|Thread 0x|Extension modules)`)},
	{"Native stacktrace", expect(`0xHEX - |\[0xHEX\]`), expect(` (?:> )*(?:0xHEX - |[^ ]+\([^ ]*\) \[0x|={9}|Native |Got a |Managed |\* Assertion|Debug info|at [^ ]+ <0x)|=( )`)},
	{" crashed", expect(`\d (?:\[\w+\] )*0x[0-9a-f]{16} `), expect(` (?:\d+ (?:\[\w+\] )*0x[0-9a-f]{16} |\*\*\* [PS]|Platform: |Thread \d|\.\.\.|Registers:|Images|0xHEX–)|\.\.\.( )`)},
	{"!", expect(`(?:^|[^c] )0x[0-9a-fA-F]{16} [^ /]+!`), expect(` (?:\[[\d.:-]+\]\[ ?\d+\]|Unhandled Exception: )|[^\]]( )0x[0-9a-fA-F]{16} [^ ]+!|\[[^ \]]*(?::\d+)?\]( )[\d]`)},
	{"wasm-function[", expect(`wasm-function\[|RuntimeError: `), expect(` (?:at |RuntimeError: |[^ ]*@[^ ]+:wasm-)`)},
	{".so:", expect(`\.so:\d+ |\*\* in \*\*`), expect(` (?:/[^ ]+:\d+ |\*\*SIG|\*Created|SIG[A-Z]+ )`)},
	{" +0x", expect(`\w \+0x[0-9a-f]{6,8} [\w<]`), expect(` [\w.+-]+ \+0x[0-9a-f]{6,8} `)},
	{"<Fatal> ", expect(`<Fatal> `), expect(` (?:\[[\w.-]+\] )?\d{4}\.\d\d\.\d\d \d\d:`)},
	{"goroutine ", expect(`\.go:\d+ \+0x|\bgoroutine \d+ `), expect(` (?:goroutine \d|PC=0x|signal arrived|\[signal |created by |[^ ]+\.(?:go|s):\d+|[^ ]+\([^()]*\) [^ ]+\.(?:go|s):\d)|\)( )`)},
	{"+0x", expect(`\[ ?\d+\.\d{6}\] `), expect(` \[ ?\d+\.\d{6}\] `)},
	{"Backtrace:", expect(`Guru Meditation|register dump:|Backtrace: ?0xHEX:`), expect(` (?:Guru Meditation|Core \d register|Backtrace:|Rebooting|ELF file|PC : |MEPC : )`)},
	{"Fatal Exception: Tombstone ", expect(` \d+ lib[^ ]+\.so `), expect(` (?:Version '|\d+ lib[^ ]+\.so )`)},
	{".so | ", expect(`\| \d+ \| lib`), expect(` \| \d+ \| lib`)},
}

// splitFamilyRunOn returns nil for any other line.
func splitFamilyRunOn(text string) (lines []string) {
	const shortest = 100
	if len(text) < shortest {
		return nil
	}
	for _, family := range familyRunOns {
		if !strings.Contains(text, family.literal) {
			continue
		}
		spaced := singleSpaced(text)
		if !family.mark.mayMatch(spaced) || len(family.mark.regexp().FindAllStringIndex(spaced, 2)) < 2 {
			continue
		}
		start := 0
		for from := 0; from < len(spaced); {
			span := family.starts.regexp().FindStringSubmatchIndex(spaced[from:])
			if span == nil {
				break
			}
			at := from + span[0]
			for group := 2; group < len(span); group += 2 { // a group marks a space that is not the match's first byte
				at = max(at, from+span[group])
			}
			// A start that merely follows another in the same line, as a time does a host's name, cuts nothing.
			if piece := spaced[start:at]; strings.Contains(piece, " ") || !strings.HasPrefix(piece, "[") {
				lines, start = append(lines, piece), at+1
			}
			from = at + 1
		}
		return append(lines, spaced[start:])
	}
	return nil
}

// What wrapped.go needs to know of the same logs.
var (
	startsOwnLine = expect(`^(?:goroutine \d|\w[\w./-]*\.[\w.(*)]+\((?:(?:0x|\{|\.\.\.)[^()]*)?\)$|[^ ]+\.(?:go|s):\d+(?: \+0x|$)|File "|Binary file |==\d+==|(?:at|by) 0x[0-9A-F]+: |0xHEX - |` +
		`\)$|Current thread|Thread 0x|=====|\d+ (?:\[\w+\] )*0x[0-9a-f]{16} |` + studioRowStart + `)`)
	endsBeforeTail = expect(`(?:\+0xHEX| [fs]p=0xHEX|Binary file|",|^at [^ ]+|\+ \d+| @)$`)
	endsInValue    = expect(`\b[fs]p=0x[0-9a-f]*$`)
	startsTail     = expect(`^(?:\[0xHEX\]$|[fs]p=0x|pc=0x|at [^ ]*\+0x|"/|\([^ ]*wasm|in [^ ]+(?: at |$)|0xHEX(?: in |$))`)
)
