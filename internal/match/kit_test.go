package match_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/library"
	"epitaph/internal/locate"
	"epitaph/internal/match"
	"epitaph/internal/pipeline"
)

var targets = map[arch.Arch][]string{
	arch.ARM64: {"--target=aarch64-linux-android24"},
	arch.ARM:   {"--target=armv7a-linux-androideabi24", "-mthumb", "-fno-unwind-tables"},
	arch.X86:   {"--target=i686-linux-android24"},
	arch.X8664: {"--target=x86_64-linux-android24"},
}

// build is a library whose source marks lines with comments such as "// @fault".
// LLVM's tools say which instructions those lines became.
type build struct {
	path  string
	abi   arch.Arch
	id    string
	lines map[string]int
	// calls and stores hold the last such instruction of each marked line.
	calls, stores map[string]span
	symbols       []byte
	// pointers holds the register that each store goes through.
	pointers map[string]string
}

type span struct{ start, end uint64 }

var (
	markPattern  = regexp.MustCompile(`// @(\S+)$`)
	placePattern = regexp.MustCompile(`^; \S*source\.cc:(\d+)`)
	insnPattern  = regexp.MustCompile(`^ *([0-9a-f]+): ([0-9a-f ]+)\t(\S+)\s*(.*)`)
	storePattern = regexp.MustCompile(`^(?:str\S* .*\[(\w+)\]|movl .*, \(%(\w+)\))$`)
	callPattern  = regexp.MustCompile(`^(bl|blx|blr|call[lq]?)$`)
)

// builds keeps each library for all tests, since compiling takes most of their time.
var (
	builds     sync.Map
	keptFolder string
)

func TestMain(m *testing.M) {
	var err error
	if keptFolder, err = os.MkdirTemp("", "match"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(keptFolder)
	m.Run()
}

func compile(t testing.TB, abi arch.Arch, source string, flags ...string) *build {
	t.Helper()
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, abi, source, flags)))
	if b, ok := builds.Load(key); ok {
		return b.(*build)
	}
	path := fixture.AndroidLibrary(t, "libatlas.so", source, append(targets[abi], flags...)...)
	b := inspect(t, abi, source, fixture.Write(t, keptFolder, key, fixture.Read(t, path)))
	builds.Store(key, b)
	return b
}

func inspect(t testing.TB, abi arch.Arch, source, path string) *build {
	t.Helper()
	b := &build{path: path, abi: abi, id: fixture.BuildID(t, path), lines: map[string]int{}, calls: map[string]span{}, stores: map[string]span{}, pointers: map[string]string{}}
	marks := map[int]string{}
	for i, line := range strings.Split(source, "\n") {
		if m := markPattern.FindStringSubmatch(line); m != nil {
			marks[i+1], b.lines[m[1]] = m[1], i+1
		}
	}
	var mark string
	for line := range strings.Lines(string(fixture.Run(t, "", "llvm-objdump-19", "-d", "-l", path))) {
		if m := placePattern.FindStringSubmatch(line); m != nil {
			number, _ := strconv.Atoi(m[1])
			mark = marks[number]
		} else if m := insnPattern.FindStringSubmatch(line); m != nil && mark != "" {
			start, _ := strconv.ParseUint(m[1], 16, 64)
			at := span{start, start + uint64(len(strings.ReplaceAll(m[2], " ", ""))/2)}
			if callPattern.MatchString(m[3]) {
				b.calls[mark] = at
			} else if store := storePattern.FindStringSubmatch(m[3] + " " + m[4]); store != nil {
				b.stores[mark], b.pointers[mark] = at, store[1]+store[2]
			}
		}
	}
	return b
}

// pc returns what a tombstone prints for a marked line: a caller's address is stepped back.
func (b *build) pc(t testing.TB, mark string) (uint64, crash.FrameRole) {
	t.Helper()
	call, isCall := b.calls[mark]
	store, isStore := b.stores[mark]
	switch {
	case isCall && b.abi == arch.ARM64:
		return call.start, crash.Call
	case isCall && b.abi == arch.ARM:
		return call.start | 1, crash.Call
	case isCall:
		return call.end - 1, crash.Call
	case !isStore:
		t.Fatalf("the line marked %s has no call and no store", mark)
	}
	return store.start, crash.Exact
}

// tombstone returns a crash with no build ids at the marked lines, innermost first, called from libc.
func (b *build) tombstone(t testing.TB, marks ...string) *crash.Crash {
	t.Helper()
	var frames []crash.Frame
	for _, mark := range marks {
		pc, role := b.pc(t, mark)
		frames = append(frames, crash.Frame{Module: "libatlas.so", Path: "/data/app/atlas/lib/libatlas.so", Address: crash.At(pc), Basis: crash.AndroidPC, Role: role})
	}
	frames = append(frames, crash.Frame{Module: "libc.so", Path: "/system/lib/libc.so", Address: crash.At(0x4000), Basis: crash.AndroidPC, Role: crash.Call})
	return &crash.Crash{
		Dialect: "tombstone", Signal: "SIGSEGV", FaultAddress: crash.At(0), OS: "Android", OSVersion: "14", ABI: b.abi,
		Stacks: []crash.Stack{{Crashed: true, Frames: frames, Registers: []crash.Register{{Name: b.pointers[marks[0]], Value: crash.At(0)}}}},
	}
}

// backtrace returns the same stack as gdb prints it with the library loaded at base, with no names.
func (b *build) backtrace(t testing.TB, base uint64, marks ...string) *crash.Crash {
	t.Helper()
	var frames []crash.Frame
	for _, mark := range marks {
		pc, role := b.pc(t, mark)
		if role == crash.Call {
			pc, role = b.calls[mark].end, crash.Return
		}
		frames = append(frames, crash.Frame{Module: "libatlas.so", Path: "/opt/libatlas.so", Address: crash.At(base + pc), Basis: crash.Absolute, Role: role})
	}
	return &crash.Crash{Dialect: "gdb", OS: "Linux", Stacks: []crash.Stack{{Crashed: true, Frames: frames}}}
}

// each edits the frames that are in libatlas.so.
func each(c *crash.Crash, edit func(i int, f *crash.Frame)) *crash.Crash {
	for i := range c.Stacks[0].Frames {
		if f := &c.Stacks[0].Frames[i]; f.Module == "libatlas.so" {
			edit(i, f)
		}
	}
	return c
}

func withID(c *crash.Crash, id string) *crash.Crash {
	return each(c, func(_ int, f *crash.Frame) { f.ID.Build = id })
}

func logged(symbol string) []crash.Location {
	return []crash.Location{{Function: symbol, Symbol: symbol, From: crash.FromLog}}
}

// open opens the file at path as if it had been given under another name.
func open(t testing.TB, name, path string) *library.File {
	t.Helper()
	data := fixture.Read(t, path)
	return openReader(t, name, bytes.NewReader(data), len(data))
}

func openReader(t testing.TB, name string, r io.ReaderAt, size int) *library.File {
	t.Helper()
	f, err := library.Open(name, io.NewSectionReader(r, 0, int64(size)), inflate.Native)
	if err != nil {
		t.Fatal(err)
	}
	return f[0]
}

func objcopy(t testing.TB, path string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "copy")
	fixture.Run(t, "", "llvm-objcopy-19", append(flags, path, out)...)
	return out
}

func given(files ...*library.File) pipeline.Inputs {
	shelf := new(library.Shelf)
	shelf.Set(files)
	return pipeline.Inputs{Inputs: match.Inputs{Shelf: shelf}}
}

// outcome is a crash after the pipeline.
type outcome struct {
	*crash.Report
	frames []crash.Frame
}

// run resolves a copy of a crash, and holds it to what is true of every crash:
// each frame is explained, and a shared copy gives the same answers.
func run(t rapid.TB, c *crash.Crash, in pipeline.Inputs) outcome {
	t.Helper()
	resolved := c.Clone()
	o := outcome{Report: pipeline.Run([]*crash.Crash{resolved}, nil, in)}
	for f := range resolved.Frames {
		if o.frames = append(o.frames, *f); f.Status == "" || f.Status != crash.Resolved && f.Reason.IsZero() {
			t.Errorf("frame %d has the status %q and the reason %q", len(o.frames)-1, f.Status, f.Reason)
		}
	}
	for _, l := range o.Libraries {
		if l.Status == "" || l.Status != crash.Resolved && l.Reason.IsZero() {
			t.Errorf("%s has the status %q and the reason %q", l.Key, l.Status, l.Reason)
		}
	}
	source := c
	if len(in.Choices.Bases) > 0 {
		source, in.Choices.Bases = resolved, nil
	}
	copied := shared(t, source)
	pipeline.Run([]*crash.Crash{copied}, nil, in)
	if diff := cmp.Diff(answersOf(resolved), answersOf(copied)); diff != "" {
		t.Errorf("a shared copy resolves differently (-original +copy):\n%s", diff)
	}
	return o
}

// shared returns a crash as a redacted export carries it.
func shared(t rapid.TB, c *crash.Crash) *crash.Crash {
	t.Helper()
	c = c.Clone()
	if c.Modules == nil {
		locate.Crash(c)
	}
	c = c.Detached()
	c.Mappings, c.Excerpts, c.Process, c.FaultAddress = nil, nil, "", crash.Addr{}
	for i := range c.Stacks {
		c.Stacks[i].Registers = nil
	}
	for f := range c.Frames {
		isAnonymous := f.Path != "" && (f.Module == "" || f.Place.Fileless)
		if f.Path, f.BaseFrom, f.Owner = "", "", f.Shared.Owner; isAnonymous {
			f.Module, f.Path = "", "<anonymous>"
		}
	}
	var data bytes.Buffer
	written := schema.Write(context.Background(), &data, &crash.Report{Crashes: []*crash.Crash{c}})
	copied, err := schema.Read(&data)
	if err := errors.Join(written, err); err != nil {
		t.Fatalf("the copy does not survive JSON: %v", err)
	}
	copied[0].Unwinder = c.Unwinder
	for f := range copied[0].Frames {
		f.Shared.Owner = f.Owner
	}
	return copied[0]
}

func answersOf(c *crash.Crash) []string {
	var answers []string
	for f := range c.Frames {
		answer := string(f.Status) + " " + string(f.Owner)
		for _, l := range f.Locations {
			answer += " " + l.Symbol + ":" + strconv.Itoa(l.Line)
		}
		answers = append(answers, answer)
	}
	return answers
}

// wantLines checks that the first frames were resolved by a file to the marked lines.
func (o outcome) wantLines(t *testing.T, b *build, how crash.Match, marks ...string) {
	t.Helper()
	for i, mark := range marks {
		f := o.frames[i]
		if f.Status != crash.Resolved || f.Match != how || f.Locations[0].Line != b.lines[mark] || f.Locations[0].From != "" {
			t.Errorf("frame %d is %s by %q at %+v (%s), want line %d by %q", i, f.Status, f.Match, f.Locations, f.Reason, b.lines[mark], how)
		}
	}
}

// wantStatus checks the status of a frame that has no line, and words of its reason.
func (o outcome) wantStatus(t *testing.T, i int, status crash.Status, words ...string) {
	t.Helper()
	f := o.frames[i]
	if f.Status != status || len(f.Locations) > 0 && f.Locations[0].Line > 0 {
		t.Errorf("frame %d is %s at %+v (%s), want %s", i, f.Status, f.Locations, f.Reason, status)
	}
	for _, word := range words {
		if !strings.Contains(f.Reason.Error(), word) {
			t.Errorf("the reason of frame %d lacks %q: %s", i, word, f.Reason)
		}
	}
}

// atlasSource has a direct call, a call through the PLT, a tail call and an indirect call on one path.
const atlasSource = `
#define KEEP __attribute__((noinline))
#define HIDE __attribute__((noinline, visibility("hidden")))
extern "C" {
volatile int sink;
void outside(void);
HIDE void spare(int n) {
	EDIT
	sink = n;
	sink = n + 1;
}
HIDE void poke(volatile int *p) {
	sink = 1;
	*p = 7; // @fault
	sink = 2;
}
KEEP void evict(volatile int *p) {
	spare(1); // @spare
	poke(p); // @evict
	*p = 3; // @after
}
HIDE void forward(volatile int *p) {
	sink = 4;
	evict(p);
}
HIDE void trim(volatile int *p) {
	forward(p); // @trim
	sink = 5;
}
void (*volatile hook)(volatile int *) = trim;
KEEP void tick(volatile int *p) {
	hook(p); // @tick
	outside(); // @outside
	sink = 6;
}
KEEP void loop(volatile int *p) {
	tick(p); // @loop
	sink = 7;
}
}
`

var (
	atlasStack     = []string{"fault", "evict", "trim", "tick", "loop"}
	atlasFunctions = []string{"poke", "evict", "trim", "tick", "loop"}
)

func atlas(t testing.TB, abi arch.Arch, flags ...string) *build {
	t.Helper()
	return compile(t, abi, atlasSource, append([]string{"-DEDIT="}, flags...)...)
}

// editedAtlas is another build, in which every frame of atlasStack has moved.
func editedAtlas(t testing.TB, abi arch.Arch, flags ...string) *build {
	t.Helper()
	return compile(t, abi, atlasSource, append([]string{"-DEDIT=sink = 9; sink = n * n; sink = 8;"}, flags...)...)
}
