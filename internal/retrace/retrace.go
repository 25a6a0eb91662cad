// Package retrace gives Java frames and names their answers, from the mapping of the
// build that crashed, from a report that was dropped back, or from the log itself.
package retrace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/message"
	"epitaph/internal/object/r8"
	"epitaph/internal/platform"
)

// Inputs is what answers come from.
type Inputs struct {
	Mappings []*r8.Mapping
	// Chosen has the names of the mappings that the user insists on, by Library.Key.
	Chosen map[string]string
	// ChosenFor has the crashes with a choice of their own.
	ChosenFor map[*crash.Crash]string
	Scope     crash.Scope
	// Progress is called before each mapping is read.
	Progress func(file string, done, total int)
}

// SplitChoices parts the files that were chosen for Java code from the other choices.
func SplitChoices(choices crash.Choices) (others crash.Choices, chosen map[string]string) {
	others, chosen = choices, maps.Clone(choices.Files)
	others.Files = maps.Clone(choices.Files)
	maps.DeleteFunc(others.Files, func(key, _ string) bool { return crash.IsMappingKey(key) })
	maps.DeleteFunc(chosen, func(key, _ string) bool { return !crash.IsMappingKey(key) })
	others.ByCrash = maps.Clone(choices.ByCrash)
	for identity, own := range choices.ByCrash {
		others.ByCrash[identity], _ = SplitChoices(own)
	}
	return others, chosen
}

// A program is the Java code of one crash that one mapping would describe.
type program struct {
	crash  *crash.Crash
	id     string // "r8-map-id-", if its frames have one
	frames []frame
	// isMain is set for a crash's first program, to which the names outside frames belong.
	isMain bool
	key    string
	choice
	isWithheld bool // by the scope
}

// A frame is one of an app's Java frames.
type frame struct {
	*crash.Frame
	java.Call
	stack *crash.Stack
	index int
}

// Crashes answers the Java frames of a symbolized report, and lists their mappings among its libraries.
func Crashes(r *crash.Report, in Inputs) {
	var programs []*program
	for _, c := range r.Crashes {
		programs = append(programs, programsOf(c)...)
	}
	s := newShelf(in, programs)
	for _, p := range programs {
		p.choice = s.choose(p)
		s.applyChosen(p, in.ChosenFor[p.crash])
	}
	giveKeys(programs)
	libraries := libraryList{report: r}
	for _, p := range programs {
		s.applyChosen(p, cmp.Or(in.Chosen[p.key], in.Chosen[crash.MappingModule]))
		libraries.takeOver(p)
		p.answer(in.Scope)
		libraries.add(p)
	}
	libraries.finish()
	r.Problems = append(r.Problems, s.strayChoices(programs)...)
}

// programsOf also answers the system's frames, which no mapping describes.
func programsOf(c *crash.Crash) []*program {
	main := &program{crash: c, isMain: true}
	programs := []*program{main}
	for s := range c.Stacks {
		stack := &c.Stacks[s]
		for i := range stack.Frames {
			call, isJava := platform.JavaCall(&stack.Frames[i])
			if !isJava {
				continue
			}
			f := frame{&stack.Frames[i], call, stack, i}
			if platform.JavaCallOwner(call) == crash.System {
				f.answerAsSystem()
				continue
			}
			p, id := main, call.MapID()
			if main.id == "" {
				main.id = id
			}
			if at := slices.IndexFunc(programs, func(p *program) bool { return p.id == id }); at >= 0 {
				p = programs[at]
			} else if id != "" && len(programs) < maxPrograms {
				p = &program{crash: c, id: id}
				programs = append(programs, p)
			}
			p.frames = append(p.frames, f)
		}
	}
	if len(main.frames) == 0 && len(main.thrownClasses()) == 0 {
		return nil
	}
	return programs
}

// maxPrograms is far more separately shrunk programs than one process holds.
const maxPrograms = 64

// thrownClasses returns the exceptions' classes that are not the system's, as the log has them.
func (p *program) thrownClasses() (classes []string) {
	for i := range p.crash.Stacks {
		if thrown := p.crash.Stacks[i].Thrown; thrown != nil && p.isMain {
			if class := printed(thrown).Class; class != "" && platform.JavaOwner(class) != crash.System {
				classes = append(classes, class)
			}
		}
	}
	return classes
}

// classes lists all that a mapping may be asked for.
func (p *program) classes() []string {
	classes := p.thrownClasses()
	for _, f := range p.frames {
		classes = append(classes, f.Class)
		for _, name := range f.Types {
			classes = append(classes, java.ElementOf(name))
		}
	}
	if p.isMain {
		replaceNames(p.crash.Clone(), func(name string, use java.Use) string {
			class, _ := splitMember(name, use)
			classes = append(classes, class)
			return name
		})
	}
	return classes
}

func (p *program) looksShrunk() bool {
	return slices.ContainsFunc(p.frames, func(f frame) bool { return f.LooksShrunk() }) || slices.ContainsFunc(p.thrownClasses(), java.IsShortClass)
}

// giveKeys names each build, with a suffix where there are several. One with no id is known by the mappings that fit it.
func giveKeys(programs []*program) {
	builds := map[string]bool{}
	for _, p := range programs {
		build := p.id
		for _, m := range p.used {
			if p.id == "" || p.match == crash.Forced {
				build += " " + m.Name + " " + string(p.match)
			}
		}
		sum := sha256.Sum256([]byte(build))
		p.key, builds[build] = crash.MappingModule+crash.KeySeparator+hex.EncodeToString(sum[:4]), true
		if p.buildID() != "" && build == p.id {
			p.key = crash.MappingModule + crash.KeySeparator + p.id[:min(len(p.id), 8)]
		}
	}
	for _, p := range programs {
		if len(builds) == 1 {
			p.key = crash.MappingModule
		}
	}
}

func (p *program) args() message.Args {
	return message.Args{message.BuildID: p.buildID(), message.Count: len(p.used)}
}

// buildID is the program's id if that is R8's own hash. A build may set any text, such as its version.
func (p *program) buildID() string { return hexOnly(p.id) }

func hexOnly(id string) string {
	if _, err := hex.DecodeString(id + id); err != nil {
		return ""
	}
	return id
}
