package match

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// A Windows module has two ids. Its PDB knows only the GUID and age, and some logs only the time stamp and size. The PE has both.

// imageAlignment is what every load address on Windows is a multiple of.
const imageAlignment = 64 << 10

// indexWindows files a PE or a PDB under the stem that all tools' names for it share.
func (x *fileIndex) indexWindows(f *library.File) {
	if !f.ID().IsWindows() {
		return
	}
	stem := platform.WindowsStem(f.Name)
	x.byWindowsStem[stem] = append(x.byWindowsStem[stem], f)
}

// windowsNamed returns the Windows files that have a module's name, in any case. A PDB whose PE is at hand has that stand for it.
func (x *fileIndex) windowsNamed(module string) (files []*library.File) {
	for _, f := range x.byWindowsStem[platform.WindowsStem(module)] {
		sameBuild := x.byID[crash.ModuleID{Debug: f.ID().Debug}]
		if i := slices.IndexFunc(sameBuild, func(other *library.File) bool { return other.ID().Code != "" }); f.ID().Code == "" && i >= 0 {
			if platform.WindowsStem(sameBuild[i].Name) == platform.WindowsStem(module) {
				continue
			}
			f = sameBuild[i]
		} else if !platform.MayBeOneImage(module, f.Name) {
			continue
		}
		files = append(files, f)
	}
	return files
}

// compareWindowsIDs says whether a file is the build that a log names, by the better id that both have.
func compareWindowsIDs(logged, file crash.ModuleID) answer {
	same := false
	switch stamp := logged.TimeStamp(); {
	case logged.Debug != "" && file.Debug != "":
		same = strings.EqualFold(logged.Debug, file.Debug)
	case logged.Build != "" && file.Build != "":
		same = logged.Build == file.Build
	case logged.Code == "" || file.Code == "":
		return unknown
	case strings.EqualFold(logged.Code, file.Code) || strings.EqualFold(logged.Code, file.TimeStamp()):
		if strings.Trim(stamp, "0") == "" { // a linker was told to leave the time out
			return unknown
		}
		same = true
	}
	if same {
		return yes
	}
	return no
}

// withCodeID returns the files that have a group's time stamp. A build links many modules in one
// second, so the name must agree too, and two builds that share both are left to the evidence.
func (m *matcher) withCodeID(g *group) []*library.File {
	if g.ID.Code == "" {
		return nil
	}
	files := slices.DeleteFunc(m.files.windowsNamed(g.Name), func(f *library.File) bool {
		return compareWindowsIDs(g.ID, f.ID()) != yes || g.hasOtherABI(f)
	})
	if slices.ContainsFunc(files, func(f *library.File) bool { return f.ID() != files[0].ID() }) {
		return nil
	}
	return files
}

// windowsIDs returns the two ids that differ, of the same kind.
func windowsIDs(logged, file crash.ModuleID) (string, string) {
	switch {
	case logged.Build != "" && logged.Build == file.Build: // an incremental link raises only the age
		return logged.Debug, file.Debug
	case logged.Build != "" && file.Build != "":
		return logged.Build, file.Build
	case logged.Code == logged.TimeStamp():
		return logged.Code, file.TimeStamp()
	}
	return logged.Code, file.Code
}

// isOtherPDB reports whether a file is a PDB that the linker did not write with this image.
func isOtherPDB(f *library.File, image crash.ModuleID) bool {
	return f.ID().IsWindows() && !f.HasCode() && f.ID().Debug != "" && image.Code != "" && f.ID().Debug != image.Debug
}

func notItsPDB(f, image *library.File) message.Message {
	return message.NotItsPDB.With(message.Args{message.File: f.Name, message.OtherFile: image.Name, message.BuildID: f.ID().Debug, message.OtherBuildID: image.ID().Debug})
}

// judgeByImages refuses a PDB, which has no code to check, where an image that may be the module names another.
func (cand *candidate) judgeByImages(tried []*candidate) {
	for _, other := range tried {
		if image := other.image(); image != nil && !other.refused() && !cand.HasCode() && isOtherPDB(cand.file, image.ID()) {
			cand.against = notItsPDB(cand.file, image)
		}
	}
}

// image returns the library's PE, or nil.
func (c *code) image() *library.File {
	for _, f := range c.Files() {
		if f.HasCode() && f.ID().Code != "" {
			return f
		}
	}
	return nil
}

func (c *code) imageID() (id crash.ModuleID) {
	if image := c.image(); image != nil {
		id = image.ID()
	}
	return id
}

// usualImageBases are the linkers' defaults, from the highest down: for a DLL and a program of 64 bits, and then of 32.
var usualImageBases = []uint64{0x1_8000_0000, 0x1_4000_0000, 0x1000_0000, 0x40_0000}

// imageAddress reads an address that may count from an image's first byte or, as ASan's does, include its preferred base.
func (c *code) imageAddress(o *observedFrame) (uint64, bool) {
	address, start := o.Address.Value, c.Layout().Start()
	switch {
	case o.Basis == crash.Bare && !c.InCode(address) && c.InCode(address+start), address < start:
		return address + start, true
	case start != 0 || o.Basis == crash.Bare && c.InCode(address):
		return address, true
	}
	// A PDB does not record the base.
	for _, base := range usualImageBases {
		if address >= base && c.InCode(address-base) && (base >= crash.MaxModuleSize) == (c.Arch().PointerSize() == 8) {
			return address - base, true
		}
	}
	return address, o.Basis == crash.Bare || c.InCode(address)
}

// mayBeNearestExport reports whether a log's name for a frame may be only that of the last export before it, as Windows gives where it has no PDB.
func (cand *candidate) mayBeNearestExport(o *observedFrame) bool {
	return cand.Layout().IsPE && !o.frame.HasLoggedLine()
}

// searchImageBases tries each load address that puts the first frame in the code. There is one for every 64 KiB.
func (c *code) searchImageBases(observed []*observedFrame) (biases []uint64) {
	const mostTried = 4096
	anchor := observed[0].Address.Value
	for _, r := range c.Layout().Code {
		for at := r.Start + (anchor-r.Start+c.Layout().Start())%imageAlignment; at <= r.End && len(biases) < mostTried; at += imageAlignment {
			misses := func(o *observedFrame) bool {
				address := o.Address.Value - (anchor - at)
				return !o.last && (!c.InCode(o.frame.Role.Instruction(c.Arch(), address)) || o.frame.Role != crash.Exact && c.lacksCall(address, o.frame.Role))
			}
			if !slices.ContainsFunc(observed[:min(len(observed), maxSuggestingFrames)], misses) {
				biases = append(biases, anchor-at)
			}
		}
	}
	return biases
}

// solveImage is solve for a Windows module. So few load addresses are possible that all are tried, and one that is left alone needs no more proof.
func (c *code) solveImage(observed []*observedFrame, place func(bias uint64) *candidate) solution {
	var best []*candidate
	var against message.Message
	biases := c.searchImageBases(observed)
	for _, bias := range biases {
		cand := place(bias)
		cand.weigh()
		switch {
		case cand.refused():
			against = cand.against
		case cand.outside == len(cand.placed):
		case len(best) == 0 || cand.points-cand.excuses() > best[0].points-best[0].excuses():
			best = append([]*candidate{cand}, best...)
		default:
			best = append(best, cand)
		}
	}
	// Among more places, more fit by chance.
	needed := 0
	for places := c.codeSize() / imageAlignment; places > 0; places /= 10 {
		needed++
	}
	if observed[0].Name == "" {
		needed += enoughPoints + 1
	}
	switch {
	case len(best) == 0 && len(biases) == 1 && needed == 0:
		return solution{failure: message.NoBaseFits.Say(), against: against}
	case len(best) == 0:
		return solution{failure: message.NoBaseFits.Say()}
	case best[0].points < needed || slices.ContainsFunc(best[1:], func(other *candidate) bool { return other.points+enoughPoints > best[0].points }):
		return solution{failure: message.BaseUnknown.Say()}
	}
	return solution{candidate: best[0]}
}

func (c *code) codeSize() (size uint64) {
	for _, r := range c.Layout().Code {
		size += r.End - r.Start
	}
	return size
}
