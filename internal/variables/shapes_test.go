package variables_test

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

var everyBuild = flag.Bool("every-build", false, "crash the shapes in every build, as `make shapes` does")

// A build is one way to compile the shapes.
type build struct {
	compiler, cpu string
	flags         string
}

func (b build) String() string { return b.compiler + " " + b.cpu + " " + b.flags }

func builds() (all []build) {
	if !*everyBuild {
		return []build{{"clang", "aarch64", "-O2"}, {"gcc", "x86_64", "-O0"}, {"rustc", "x86_64", "-Copt-level=2"}}
	}
	for _, level := range []string{"0", "1", "2"} {
		for _, cpu := range []string{"aarch64", "x86_64"} {
			all = append(all, build{"clang", cpu, "-O" + level}, build{"gcc", cpu, "-O" + level})
		}
		all = append(all, build{"rustc", "x86_64", "-Copt-level=" + level})
	}
	for _, flags := range []string{"-gdwarf-4", "-gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf", "-fdebug-types-section", "-gdwarf-4 -fdebug-types-section"} {
		all = append(all, build{"clang", "aarch64", "-O2 " + flags}, build{"gcc", "x86_64", "-O2 " + flags})
	}
	return append(all, build{"gcc", "x86_64", "-O2 -gdwarf-2"}, build{"gcc", "x86_64", "-Os"}, build{"clang", "aarch64", "-Os"})
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// compile runs the build's C compiler, which takes C++ too, in dir.
func (b build) compile(t testing.TB, dir string, args ...string) {
	t.Helper()
	tool, flags := b.cpu+"-linux-gnu-gcc", slices.Concat([]string{"-g", "-w", "-Wl,--build-id=sha1"}, strings.Fields(b.flags))
	if b.compiler == "clang" {
		tool, flags = "clang-19", append(flags, "--target="+b.cpu+"-linux-gnu", "-fuse-ld=lld")
	}
	fixture.Run(t, dir, tool, append(flags, args...)...)
}

// library builds libshapes.so in a folder of its own, and returns that with the files that hold the shapes.
func (b build) library(t testing.TB) (dir string, sources []string) {
	t.Helper()
	dir = t.TempDir()
	if b.compiler == "rustc" {
		sources = []string{testdata(t, "shapes.rs")}
		// With debug assertions, Rust checks a pointer and panics.
		fixture.Run(t, dir, "rustc", "--edition=2021", "--crate-type=cdylib", "-g", "-Cdebug-assertions=off", "-Clink-arg=-Wl,--build-id=sha1", b.flags, sources[0])
		return dir, sources
	}
	sources = []string{testdata(t, "shapes.c"), testdata(t, "shapes.cc")}
	var objects []string
	for _, name := range []string{"shapes.c", "shapes.cc", "other.c", "other.cc"} {
		objects = append(objects, strings.ReplaceAll(name, ".", "_")+".o")
		b.compile(t, dir, "-fPIC", "-c", testdata(t, name), "-o", objects[len(objects)-1])
	}
	b.compile(t, dir, append(objects, "-shared", "-lstdc++", "-o", "libshapes.so")...)
	return dir, sources
}

// A shape has the true answers, which its line of the source gives.
type shape struct {
	names []string
	field string
}

var shapeLine = regexp.MustCompile(`(?m)^(?:SHAPE|shape!)\((\w+)\b.* // (.*?)(?: \.(\S+))?$`)

func (b build) shapes(t testing.TB, sources []string) (order []string, shapes map[string]shape) {
	t.Helper()
	shapes = map[string]shape{}
	for _, source := range sources {
		text := string(fixture.Read(t, source))
		if b.cpu != "x86_64" {
			text, _, _ = strings.Cut(text, "#ifdef __x86_64__")
		}
		for _, m := range shapeLine.FindAllStringSubmatch(text, -1) {
			order, shapes[m[1]] = append(order, m[1]), shape{strings.Split(m[2], " | "), m[3]}
		}
	}
	return order, shapes
}

// crashes runs the shapes for real, and writes their tombstones into the library's folder.
func (b build) crashes(t testing.TB, dir string, names []string) {
	t.Helper()
	host := filepath.Join(t.TempDir(), "host")
	fixture.Run(t, dir, b.cpu+"-linux-gnu-gcc", testdata(t, "host.c"), "-o", host)
	command := append([]string{host, "./libshapes.so", fixture.BuildID(t, filepath.Join(dir, "libshapes.so"))}, names...)
	if b.cpu == "aarch64" {
		command = append([]string{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"}, command...)
	}
	fixture.Write(t, dir, "tombstones.txt", fixture.Run(t, dir, command[0], command[1:]...))
}

func reportOn(paths ...string) (*workspace.Workspace, *crash.Report) {
	w := workspace.New(inflate.Native, nil)
	for _, path := range paths {
		w.Add(workspace.FromPath(path))
	}
	return w, w.Report(crash.Choices{})
}

// blankIn finds a blank at any depth of a message.
func blankIn(m message.Message, blank message.Blank) string {
	found := m.Arg(blank)
	for _, value := range m.Args {
		if part, ok := value.(message.Message); ok {
			found = cmp.Or(found, blankIn(part, blank))
		}
	}
	return found
}

func TestShapesAreNamedAndNoneWrongly(t *testing.T) {
	var mu sync.Mutex
	var allNamed, all int
	t.Cleanup(func() { t.Logf("in all, %d of %d null dereferences are named", allNamed, all) })
	for _, b := range builds() {
		t.Run(b.String(), func(t *testing.T) {
			t.Parallel()
			dir, sources := b.library(t)
			order, shapes := b.shapes(t, sources)
			b.crashes(t, dir, order)
			_, report := reportOn(dir)
			if len(report.Crashes) != len(order) {
				t.Fatalf("%d shapes gave %d crashes", len(order), len(report.Crashes))
			}
			named, unnamed := map[bool]int{}, map[bool][]string{}
			for _, c := range report.Crashes {
				name, finding := c.CrashedStack().Title, c.Findings[0]
				want, isNull := shapes[name], !strings.HasPrefix(name, "other_")
				field := blankIn(finding.Message, message.Field)
				switch {
				case finding.Expression == "":
					unnamed[isNull] = append(unnamed[isNull], name)
				case !slices.Contains(want.names, finding.Expression) || field != "" && want.field != "" && field != want.field:
					t.Errorf("%s: want %v and the field %q, got: %v", name, want.names, want.field, finding.Message)
				case !strings.Contains(finding.Message.Error(), "`"+finding.Expression+"`") || isNull != (finding.Kind == "null-dereference") && name != "other_null_vtable":
					t.Errorf("%s: a finding of kind %s says: %v", name, finding.Kind, finding.Message)
				default:
					named[isNull]++
				}
			}
			total := named[true] + len(unnamed[true])
			summary := fmt.Sprintf("%d of %d null dereferences are named, and not %v; of the other faults %d, and not %v", named[true], total, unnamed[true], named[false], unnamed[false])
			if t.Log(summary); named[true]*10 < total*9 || len(unnamed[false]) > 1 {
				t.Error("too few are named")
			}
			mu.Lock()
			defer mu.Unlock()
			allNamed, all = allNamed+named[true], all+total
		})
	}
}
