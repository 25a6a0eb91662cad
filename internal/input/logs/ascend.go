package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// A fault of an Ascend NPU is told over many lines: one for each core, one for
// the kernel's name, and in newer runtimes several more for each core as it is dumped.
var ascendDialect = dialect{
	name: "ascend",
	cues: []string{"core id is", "coreType=0", "from device(", "[device_error_"},
	opens: []pattern{
		// The error from device(chipId:0, dieId:0), serial number is 9, there is an aivec error exception, core id is 4, error code = 0
		expect(`device\([^()]*\).{0,160}core id is \d+ ?, error code`),
		expect(`(?:(?:aicore|aivec\w*) error[a-z ]*, )?core id is \d+ ?, error code.*pc start`),
		// [Dump][Exception] Error PC information. coreId=5, coreType=0, originalStartPC=0x124000200700, ...
		expect(`coreId=\d+, coreType=\d+, (?:[A-Z][A-Z1]+_|originalStartPC|fixedCurrentPC|symbol=)`),
	},
	start: func(d *draft) parser { return &ascendParser{draft: d} },
	// A line for each of the kernel's tensors, and a Python or C++ stack, may stand between them.
	patience:   1000,
	persistent: true,
}

type ascendParser struct {
	*draft
	cores  []*ascendCore // in step with Stacks
	latest *ascendCore   // of the runtime's lines
	dumped *ascendCore   // of the dump's lines; it joins cores once it has a place
	kernel kernelNames
}

// ofAnotherFault is the response on a statement that makes the rest of its line foreign too.
const ofAnotherFault = skipped - 1

// ascendRecords lists how each statement starts. A line may hold several.
var ascendRecords = []struct {
	start string
	read  func(*ascendParser, string) response
}{
	{"device(", (*ascendParser).readCore},
	{"errcode:", (*ascendParser).readExtension},
	{"fault kernel_name", (*ascendParser).readKernelName},
	{"fault so_name", func(*ascendParser, string) response { return ofAnotherFault }}, // an AI CPU task, whose kernel_name follows
	{"[AIC_INFO]", (*ascendParser).readOperatorInfo},
	{"dump host kernel", (*ascendParser).readSavedKernel},
	{"coreId=", (*ascendParser).readDump},
	{"Fix PC with", (*ascendParser).readFixedUnit},
	{"oFile=", (*ascendParser).readSummary},
}

var (
	// [ERROR] RUNTIME(41207,python3): and EZ9999[PID: 2210]
	ascendPID = expect(`(?:\] ?[A-Z]+\(|\[PID: ?)(\d+)[,\]]`)
	// 2024-10-03-10:15:42.118.305
	ascendTime = expect(`\d{4}-\d\d-\d\d-\d\d:\d\d:\d\d\.\d{3}`)
)

func (p *ascendParser) read(l *line) response {
	record, next, rest := cutRecord(l.text)
	if rest == "" && !strings.Contains(record, "error") && !strings.Contains(record, "current:") {
		return takenIf(strings.Contains(l.raw, "[Dump][Exception]") && p.isOwnProcess(l))
	}
	if !p.isOwnProcess(l) {
		return skipped
	}
	latest := p.readUnmarked(record)
	answer := max(skipped, latest)
	for rest != "" && latest != ofAnotherFault {
		kind := ascendRecords[next]
		record, next, _ = cutRecord(rest[len(kind.start):])
		record, rest = kind.start+record, rest[len(kind.start)+len(record):]
		latest = kind.read(p, record)
		answer = max(answer, latest)
	}
	if answer == taken && latest == ofAnotherFault && strings.Contains(record+rest, "core id is") {
		p.note(message.FaultsOnOneLine.Say())
	}
	if answer == taken {
		p.PID, p.Time = cmp.Or(p.PID, decimal(group(ascendPID, l.raw, 1))), cmp.Or(p.Time, group(ascendTime, l.raw, 0))
	}
	return answer
}

func (p *ascendParser) isOwnProcess(l *line) bool {
	pid := decimal(group(ascendPID, l.raw, 1))
	return pid == 0 || p.PID == 0 || pid == p.PID
}

// cutRecord cuts text where the first of ascendRecords starts, and says which that is.
func cutRecord(text string) (before string, kind int, rest string) {
	const longestRecord = 4096 // so that a line of many records is not searched to its end for each
	end := min(len(text), longestRecord)
	for {
		found := false
		for i, record := range ascendRecords {
			if at := strings.Index(text[:end], record.start); at >= 0 {
				end, kind, found = at, i, true
			}
		}
		if found || end == len(text) {
			return text[:end], kind, text[end:]
		}
		end = min(len(text), 2*end)
	}
}

// group returns one group of a pattern's first match, or "".
func group(p pattern, text string, index int) string {
	if groups := p.match(text); groups != nil {
		return groups[index]
	}
	return ""
}

// readUnmarked takes a core's line that has lost its start, or the rest of one that was wrapped.
func (p *ascendParser) readUnmarked(text string) response {
	if strings.Contains(text, "core id is") {
		return p.readCore(text)
	}
	if c := p.latest; c != nil && p.gap == 0 && !strings.Contains(c.line, "para base") && len(c.line) < maxLine && c.extension == "" &&
		(strings.Contains(text, "error info") || strings.Contains(text, "current:")) {
		c.line += " " + text
		c.readPCs()
		return taken
	}
	return skipped
}

func (p *ascendParser) readCore(text string) response {
	c := parseCoreLine(text)
	if c == nil { // "The extend info from device(0), ..." of a 910A, or another unit's error
		return takenIf(strings.Contains(text, "aicore int:"))
	}
	switch known := p.find(c); {
	case known == nil && p.admits(c):
		p.join(c)
	case known != nil && known.line == "" && known.PC == c.PC: // its dump came first
		known.Core, known.line = c.Core, c.line
		c = known
	case known != nil && known.isOnDeviceOf(c) && known.Serial == c.Serial && known.PC == c.PC: // said again
		c = known
	default:
		return ofAnotherFault
	}
	p.latest = c
	return taken
}

func (p *ascendParser) find(c *ascendCore) *ascendCore {
	if i := slices.IndexFunc(p.cores, func(known *ascendCore) bool { return known.ID == c.ID && known.Kind == c.Kind }); i >= 0 {
		return p.cores[i]
	}
	return nil
}

// admits reports whether a further core failed in the same fault as the others.
func (p *ascendParser) admits(c *ascendCore) bool {
	if len(p.cores) == 0 || len(p.cores) == maxDetails {
		return len(p.cores) == 0
	}
	last := p.cores[len(p.cores)-1]
	sameKind := slices.IndexFunc(p.cores, func(known *ascendCore) bool { return known.Kind == c.Kind })
	switch {
	case !last.isOnDeviceOf(c):
		return false
	case c.Serial != "" && slices.ContainsFunc(p.cores, func(known *ascendCore) bool { return known.Serial == c.Serial }):
		return true
	case c.Serial != "" && last.Serial != "":
		// A mixed kernel's cube and vector cores may be counted as two errors, before the one line with its name.
		return sameKind < 0 && p.kernel.printed == "" && decimal(c.Serial) == decimal(last.Serial)+1
	case !c.Start.Valid || !last.Start.Valid:
		return true
	case sameKind >= 0:
		return p.cores[sameKind].Start == c.Start
	}
	const largestKernel = 1 << 20
	return crash.Between(last.Start.Value, c.Start.Value).Value < largestKernel
}

func (p *ascendParser) join(c *ascendCore) {
	p.cores = append(p.cores, c)
	p.begin(crash.Stack{Crashed: true})
	p.add(crash.Frame{})
}

// errcode:(0x800000, 0, 0) errorStr: The DDR address of the MTE instruction is out of range. fixp_error0 info: 0x600001b, ...
var errorWords = expect(`^errcode: ?\(([0-9a-fx, ]+)\)`)

func (p *ascendParser) readExtension(text string) response {
	words, c := group(errorWords, text, 1), p.latest
	// Where lines were left out, it may be another core's.
	if words == "" || c == nil || !strings.HasPrefix(words+",", c.ErrorCode+",") {
		return skipped
	}
	if c.extension == "" {
		c.ErrorWords, c.extension = words, text
	}
	return taken
}

func (p *ascendParser) finish() {
	p.fatal, p.discard, p.ABI = true, len(p.cores) == 0, arch.Ascend
	module := p.kernel.best()
	p.Node = cmp.Or(p.kernel.node, p.kernel.printedNode())
	for i, c := range p.cores {
		stack := &p.Stacks[i]
		frame := c.complete()
		frame.Module, frame.Path, frame.Kernel.TilingKey = module, p.kernel.saved, p.kernel.tilingKey
		stack.Title, stack.Core, stack.Registers, stack.Frames[0] = c.Title(), &c.Core, c.registers, frame
	}
}
