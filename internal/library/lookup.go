package library

import (
	"cmp"
	"slices"
	"sync"

	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/names/swift"
	"epitaph/internal/object"
)

// Answer is what a library knows of one address.
type Answer struct {
	Locations     []crash.Location // the inline chain, innermost first
	Folded        []string         // the other functions that were given this same code
	Discriminator int              // of the innermost line
	// Status is resolved, name-only, stripped, outside or unreadable.
	Status crash.Status
	// Reason is empty where all there is to say is that the file has no more, which Contents tells.
	Reason message.Message
}

// Lookup answers for a batch of addresses, in the order asked. The caller may change what it gets.
func (l *Library) Lookup(addresses []uint64) []Answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(addresses), func(address uint64) bool { return l.answers[address].Status != "" })
	slices.Sort(fresh)
	fresh = slices.Compact(fresh)
	for i, answer := range l.answer(fresh) {
		l.answers[fresh[i]] = answer
	}
	answers := make([]Answer, len(addresses))
	for i, address := range addresses {
		answers[i] = l.answers[address]
		answers[i].Locations, answers[i].Folded = slices.Clone(answers[i].Locations), slices.Clip(answers[i].Folded)
	}
	return answers
}

// answer is Lookup with no cache, for sorted addresses.
func (l *Library) answer(addresses []uint64) []Answer {
	if len(addresses) == 0 {
		return nil
	}
	if is[object.Symbolizer](l.main) {
		return l.withSecond(addresses, l.answerFromLines(l.symbols().(object.Lines), addresses))
	}
	var covers []*object.Cover
	var symbols sync.WaitGroup
	symbols.Go(func() { covers = l.symbols().At(addresses) })
	results := make([]dwarf.Result, len(addresses))
	if data := l.debugData(); data != nil {
		results = data.Lookup(addresses)
	}
	symbols.Wait()
	// The checksum comes last, so it also condemns what was read before it.
	if damage := l.main.Damage(); damage.Key == message.ChecksumFailed {
		for i := range results {
			results[i] = dwarf.Result{Err: damage}
		}
	}

	demangler := demangler{}
	answers := make([]Answer, len(addresses))
	for i, address := range addresses {
		a, result := &answers[i], results[i]
		if result.Err != nil || !l.InCode(address) {
			result.Frames = nil
		}
		a.Locations, a.Discriminator = locations(result.Frames, demangler), result.Discriminator
		l.nameOutermost(a, address, result, covers[i])
		status, reason := l.judge(address, a.Locations, gaps{result.Err, result.Wanted, result.NeedsSupplement, len(result.Frames) > 0})
		if a.Status = status; reason.Key != "" {
			a.Reason = reason
		}
	}
	return answers
}

func (l *Library) answerFromLines(lines object.Lines, addresses []uint64) []Answer {
	demangler := demangler{}
	answers := make([]Answer, len(addresses))
	for i, result := range lines.Lookup(addresses) {
		a := &answers[i]
		for _, at := range result.Locations {
			at.Function = cmp.Or(at.Function, demangler.demangle(at.Symbol))
			a.Locations = append(a.Locations, at.WithoutGeneratedFile())
		}
		for _, other := range result.Folded[:min(len(result.Folded), object.MaxFolded)] {
			a.Folded = append(a.Folded, demangler.demangle(other))
		}
		a.Status, a.Reason = l.judge(addresses[i], a.Locations, gaps{described: result.Described})
		if a.Reason = result.Doubt.Or(a.Reason); result.Damaged {
			a.Status, a.Reason = crash.Unreadable, message.DebugInfoDamaged.With(message.Args{message.File: l.main.Name})
		}
	}
	return answers
}

func (l *Library) withSecond(addresses []uint64, answers []Answer) []Answer {
	var unanswered []uint64
	for i, address := range addresses {
		if l.second != nil && answers[i].Status != crash.Resolved {
			unanswered = append(unanswered, address)
		}
	}
	for i, other := range l.second.answer(unanswered) {
		if at, _ := slices.BinarySearch(addresses, unanswered[i]); other.Status == crash.Resolved {
			answers[at] = other
		}
	}
	return answers
}

// debugData returns nil for a library with no DWARF.
func (l *Library) debugData() *dwarf.Data {
	source, ok := As[object.DWARFSource](l.main)
	if l.dwarf != nil || !ok || l.Contents() != crash.HasLines {
		return l.dwarf
	}
	config := dwarf.Config{Object: *source.DWARF(), InCode: l.InCode, Splits: func() []*dwarf.Object {
		l.usesCompanions.Store(true)
		return l.shelf.splits()
	}}
	if main, ok := As[object.Companion](l.main); ok {
		if name, id := main.SupplementLink(); name != "" || id != "" {
			l.usesCompanions.Store(true)
			l.wanted, l.supplement = name, l.shelf.supplement(id)
		}
	}
	if supplement, ok := As[object.DWARFSource](l.supplement); ok {
		config.Supplement = supplement.DWARF()
	}
	l.dwarf = dwarf.New(config)
	return l.dwarf
}

// demangler remembers names, since the same few inlined functions are in most chains.
type demangler map[string]string

func (d demangler) demangle(symbol string) string {
	function, known := d[symbol]
	if !known {
		function = names.Demangle(symbol)
		d[symbol] = function
	}
	return function
}

func locations(frames []dwarf.Frame, d demangler) []crash.Location {
	if len(frames) == 0 {
		return nil
	}
	chain := make([]crash.Location, len(frames))
	for i, f := range frames {
		symbol := symbolOfFrame(f)
		chain[i] = crash.Location{Function: f.Qualified, Symbol: symbol, File: f.File, Line: f.Line, Column: f.Column}
		if f.Linkage != "" || f.Qualified == "" {
			chain[i].Function = d.demangle(symbol)
		}
		chain[i] = chain[i].WithoutGeneratedFile()
	}
	return chain
}

// gaps is what the debug information lacked for an address.
type gaps struct {
	err        error
	split      string // the .dwo file that is wanted
	supplement bool
	described  bool // it has the address, if not a line for it
}

// judge gives an answer its status, and the reason for what is missing from it.
func (l *Library) judge(address uint64, chain []crash.Location, lacks gaps) (crash.Status, message.Message) {
	hasName := slices.ContainsFunc(chain, func(at crash.Location) bool { return at.Function != "" })
	nearest := slices.IndexFunc(chain, func(at crash.Location) bool { return at.File != "" || at.Line > 0 }) // past what Swift's compiler made
	hasLine := nearest >= 0 && chain[nearest].Line > 0
	status := crash.Stripped
	if hasLine {
		status = crash.Resolved
	} else if hasName {
		status = crash.NameOnly
	}
	damage := l.damage()
	switch {
	case status == crash.Stripped && !l.InCode(address) && len(l.Layout().Code) > 0 && !l.Layout().CodeUnsure:
		return crash.Outside, message.NotInCode.With(message.Args{message.Offset: crash.At(address)})
	case lacks.err != nil && damage.Key == "":
		return crash.Unreadable, message.DebugInfoDamaged.With(message.Args{message.File: l.main.Name, message.Cause: lacks.err})
	case damage.Key != "" && (lacks.err != nil || status == crash.Stripped || l.Contents() == crash.HasLines && !lacks.described && !hasLine):
		return crash.Unreadable, damage
	case lacks.split != "":
		return status, message.NeedsSplitDWARF.With(message.Args{message.Path: crash.BaseName(lacks.split)})
	case lacks.supplement:
		return status, message.NeedsSupplement.With(message.Args{message.Path: l.wanted})
	case slices.ContainsFunc(chain, func(at crash.Location) bool { return at.Function == at.Symbol && names.PastLimit(at.Symbol) }):
		return status, message.NamePastLimit.Say()
	case hasLine && !hasName:
		return status, message.NoFunctionRecorded.Say()
	case hasLine:
		return status, message.Message{}
	case damage.Key != "":
		return status, damage
	case hasName && lacks.described && nearest < 0 && swift.Is(chain[len(chain)-1].Symbol):
		return status, message.GeneratedBySwift.Say()
	case hasName && lacks.described:
		return status, message.NoLineRecorded.Say()
	}
	return status, l.whyNoLine(address, hasName)
}

func (l *Library) whyNoLine(address uint64, hasName bool) message.Message {
	if !hasName {
		if target, isStub := l.StubTarget(address); isStub {
			return message.InPLTStub.With(message.Args{message.Function: names.Demangle(target)})
		}
	}
	if l.Contents() == crash.HasLines && !l.main.namesPDB() {
		return message.NoDebugInfoHere.Say()
	}
	return message.Message{}
}

// damage returns what is wrong with the files that give names, or with another of the build that might have given lines.
func (l *Library) damage() message.Message {
	files := []*File{l.main, cmp.Or(l.named, l.main)}
	if l.Contents() != crash.HasLines {
		files = append(files, l.sameBuild...)
	}
	return files[max(0, slices.IndexFunc(files, (*File).isDamaged))].Damage()
}
