package variables_test

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/names"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

func coreBuilds() (all []build) {
	if !*everyBuild {
		return []build{{"gcc", "x86_64", "-O2"}}
	}
	for _, flags := range []string{"-O0", "-O1", "-O2"} {
		for _, cpu := range []string{"aarch64", "x86_64"} {
			all = append(all, build{"clang", cpu, flags}, build{"gcc", cpu, flags})
		}
	}
	// gdb 13 finds no value in the location lists of Clang's split DWARF 5, so that build has no answers to compare.
	for _, flags := range []string{"-gdwarf-4", "-gdwarf-4 -gsplit-dwarf"} {
		all = append(all, build{"clang", "x86_64", "-O2 " + flags}, build{"gcc", "x86_64", "-O2 " + flags})
	}
	return append(all, build{"gcc", "x86_64", "-O2 -gsplit-dwarf"}, build{"gcc", "x86_64", "-O2 -gdwarf-2"}, build{"gcc", "x86_64", "-O2 -DDWZ"})
}

// core builds values.cc and lets it crash. The folder then has the program and its core.
func (b build) core(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	b.compile(t, dir, "-c", testdata(t, "values.cc"))
	if b.cpu == "aarch64" {
		b.compile(t, dir, "values.o", "-static", "-lstdc++", "-o", "values")
		fixture.Run(t, dir, "sh", "-c", `ulimit -c unlimited; env -i "$(command -v qemu-aarch64)" -s 256k values; rm -f core; mv qemu_*.core core`)
		return dir
	}
	b.compile(t, dir, "values.o", "-lstdc++", "-o", "values")
	if strings.Contains(b.flags, "DWZ") {
		fixture.Run(t, dir, "sh", "-c", "cp values twin && dwz -m shared.debug values twin && rm twin")
	}
	fixture.Run(t, dir, "gdb", "-nx", "-batch", "-ex", "unset environment", "-ex", "run", "-ex", "generate-core-file core", "values")
	return dir
}

// byGDB has each scalar's value by "function name".
func (b build) byGDB(t *testing.T, dir string) map[string]string {
	t.Helper()
	values, gdb := map[string]string{}, map[string]string{"x86_64": "gdb", "aarch64": "gdb-multiarch"}[b.cpu]
	for line := range strings.Lines(string(fixture.Run(t, dir, gdb, "-nx", "-batch", "-x", testdata(t, "values.py"), "values", "core"))) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 4 && fields[0] == "=" && !strings.HasPrefix(fields[3], "<") {
			values[names.Bare(fields[1])+" "+fields[2]] = fields[3]
		}
	}
	return values
}

func variablesOf(stack *crash.Stack) map[string]crash.Variable {
	all := map[string]crash.Variable{}
	for _, f := range stack.Frames {
		for i, list := range f.ListVariables() {
			for _, v := range list {
				all[names.Bare(f.Locations[i].Function)+" "+v.Name] = v
			}
		}
	}
	return all
}

// gdbExtras are the symbol at a pointer, an escaped character, and an enum's scope.
var gdbExtras = regexp.MustCompile(` <.*?>+| '\\\d+'|\w+::`)

func isSameScalar(ours, gdb string) bool {
	ours, gdb = gdbExtras.ReplaceAllString(ours, ""), gdbExtras.ReplaceAllString(gdb, "")
	a, errA := strconv.ParseFloat(ours, 64)
	b, errB := strconv.ParseFloat(gdb, 64)
	return ours == gdb || errA == nil && errB == nil && strings.Contains(gdb, ".") && (a == b || float32(a) == float32(b))
}

// fromSource is what values.cc gives the variables that it keeps in memory. An address is "@".
var fromSource = map[string]string{
	"buffer":  `"petrel"`,
	"grid":    "{{1, 2}, {3, 4}}",
	"brief":   `"tern"`,
	"lengthy": `"a wandering albatross, far from land"`,
	"numbers": "{7, 8, 9}",
	"owned":   "@ → {x = 8, y = 9}",
	"deep":    `{box = {low = {…}, high = {…}}, wet = 1, heel = -3, name = @ "gull"}`,
	"this":    "@ → {tag = 11, speed = 2.5, at = {x = 3, y = -4}}",
}

var address = regexp.MustCompile(`0x[0-9a-f]+`)

func TestScalarsInACoreAreGDBs(t *testing.T) {
	for _, b := range coreBuilds() {
		t.Run(b.String(), func(t *testing.T) {
			t.Parallel()
			dir := b.core(t)
			w, report := reportOn(dir)
			if len(report.Crashes) != 1 {
				t.Fatalf("%d crashes, and the problems %v", len(report.Crashes), report.AllProblems())
			}
			ours, same := variablesOf(report.Crashes[0].CrashedStack()), 0
			theirs := b.byGDB(t, dir)
			for name, want := range theirs {
				switch got := ours[name]; {
				case got.Value == "":
					t.Logf("%s is %s for gdb, and for us %v", name, want, got.Reason)
				case !isSameScalar(got.Value, want):
					t.Errorf("%s is %s, and for gdb %s", name, got.Value, want)
				default:
					same++
				}
			}
			for name, v := range ours {
				if _, err := strconv.ParseFloat(v.Value, 64); err == nil && theirs[name] == "" {
					t.Errorf("%s is %s, and gdb has no value", name, v.Value)
				}
				if v.Value == "" && v.Reason.IsZero() {
					t.Errorf("%s has neither a value nor a reason", name)
				}
			}
			if t.Logf("%d of gdb's %d scalars", same, len(theirs)); same < 15 || same*10 < len(theirs)*9 {
				t.Error("too few are shown")
			}
			for name, want := range fromSource {
				v := ours["Ship::sail "+name]
				if got := strings.TrimSuffix(address.ReplaceAllString(v.Value+" → "+v.PointsTo, "@"), " → "); got != want {
					t.Errorf("%s is %s (%v), want %s", name, got, v.Reason, want)
				}
			}
			if !*everyBuild {
				checkPrivacy(t, w, report)
			}
		})
	}
}

func checkPrivacy(t *testing.T, w *workspace.Workspace, report *crash.Report) {
	t.Helper()
	const value, expression = "petrel", "`pointer`"
	for _, c := range []struct {
		name                    string
		options                 workspace.ExportOptions
		hasValue, hasExpression bool
	}{
		{"whole", workspace.ExportOptions{}, true, true},
		{"redacted", workspace.ExportOptions{Redact: true, Keep: redact.Keep{redact.Memory: true, redact.Registers: true}}, false, true},
		{"kept", workspace.ExportOptions{Redact: true, Keep: redact.Keep{redact.Variables: true}}, true, true},
		{"names only", workspace.ExportOptions{Scope: crash.Scope{NamesOnly: true}}, false, false},
	} {
		for _, c.options.Format = range []workspace.Format{workspace.JSON, workspace.HTML, workspace.Text} {
			text := exported(t, w, report, c.options)
			hasExpression := strings.Contains(text, expression) || strings.Contains(text, "<code>pointer</code>")
			if strings.Contains(text, value) != (c.hasValue && c.options.Format != workspace.Text) || hasExpression != c.hasExpression {
				t.Errorf("%s, as %v: has the value: %t, has the expression: %t", c.name, c.options.Format, strings.Contains(text, value), hasExpression)
			}
		}
	}
	// A saved report keeps both, and holds them back in turn.
	saved := fixture.Write(t, t.TempDir(), "saved.json", exported(t, w, report, workspace.ExportOptions{Format: workspace.JSON}))
	w, report = reportOn(saved)
	if got := variablesOf(report.Crashes[0].CrashedStack())["Ship::sail buffer"].Value; got != `"petrel"` || report.Crashes[0].Findings[0].Expression != "pointer" {
		t.Errorf("read back, buffer is %s and the expression %q", got, report.Crashes[0].Findings[0].Expression)
	}
	text := exported(t, w, report, workspace.ExportOptions{Format: workspace.JSON, Scope: crash.Scope{NamesOnly: true}})
	if strings.Contains(text, value) || strings.Contains(text, expression) || strings.Contains(text, `"expression"`) {
		t.Errorf("names only, of a saved report:\n%s", text)
	}
}

func exported(t *testing.T, w *workspace.Workspace, report *crash.Report, options workspace.ExportOptions) string {
	t.Helper()
	var text bytes.Buffer
	export, err := w.Export(report, crash.Choices{}, options)
	if err == nil {
		err = export.Write(t.Context(), &text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}
