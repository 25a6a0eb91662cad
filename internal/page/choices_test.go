package page

import (
	"fmt"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/render"
)

// symbols returns a Breakpad file whose one function is named after its build.
func symbols(id string) string {
	return fmt.Sprintf("MODULE Linux arm64 %s liba.so\nINFO CODE_ID %s\nFILE 0 /src/a.cc\nFUNC 4a00 100 0 in_%.4[2]s\n4a00 100 7 0\n", crash.BuildID(id).Debug, id)
}

var (
	firstID, secondID = strings.Repeat("11", 20), strings.Repeat("22", 20)
	thirdID, oldID    = strings.Repeat("33", 20), strings.Repeat("0d", 20)
)

func crashOf(pid int, id string) string { return tombstone(pid, "4a48 liba.so (BuildId: "+id+")") }

func (u user) choose(kind render.ChoiceKind, key, value string) {
	u.Choose(kind, key, value)
	u.update()
}

// wantFunctions checks each crash's top function, where "-" is none.
func (u user) wantFunctions(want string) {
	u.t.Helper()
	var got []string
	for _, c := range u.Report.Crashes {
		got = append(got, strings.TrimPrefix("-"+c.Stacks[0].Frames[0].Function(), "-in_"))
	}
	if strings.Join(got, " ") != want || len(u.problems) > 0 {
		u.t.Errorf("got %q, want %q. The problems are %v", got, want, u.problems)
	}
}

func TestAChoiceBelongsToOneFileAndOneBuild(t *testing.T) {
	u := newUser(t)
	u.add("first", crashOf(1, firstID), "old/liba.so.sym", symbols(oldID))
	u.choose(render.FileChoice, "liba.so", "old/liba.so.sym")
	u.wantFunctions("0d0d")
	u.sees(u.text(u.Crash(nil)), "You chose old/liba.so.sym for liba.so", "Undo")

	u.add("second", crashOf(2, secondID), "new/liba.so.sym", symbols(secondID), "third", crashOf(3, thirdID), "first again", crashOf(4, firstID))
	u.wantFunctions("0d0d 2222 - 0d0d")
	u.Select(1)
	u.sees(u.text(u.Crash(nil)), "!You chose", "!Undo")

	u.remove("old/liba.so.sym")
	u.add("old/liba.so.sym", symbols(oldID))
	u.wantFunctions("- 2222 - -")

	u.Select(2)
	u.choose(render.FileChoice, "liba.so%33333333", "old/liba.so.sym")
	u.remove("first", "second", "first again") // which changes the library's key
	u.wantFunctions("0d0d")
	u.choose(render.FileChoice, "liba.so", "")
	u.wantFunctions("-")

	u.choose(render.FileChoice, "liba.so", "old/liba.so.sym")
	u.remove("third")
	u.add("third", crashOf(3, thirdID))
	u.wantFunctions("-")
}

func TestWithNoIDAChoiceHoldsForTheSameAddressesAlone(t *testing.T) {
	u := newUser(t)
	u.add("a", tombstone(1, "4a48 liba.so"), "b", tombstone(2, "4a48 liba.so"), "c", tombstone(3, "4a4c liba.so"), "1/liba.so.sym", symbols(firstID), "2/liba.so.sym", symbols(secondID))
	u.Select(0)
	u.choose(render.FileChoice, "liba.so", "2/liba.so.sym")
	u.wantFunctions("2222 2222 -")
	u.sees(u.text(u.Crash(nil)), "forced", "!ambiguous")
	u.Select(2)
	u.sees(u.text(u.Crash(nil)), "!forced", "Use this one")
}

func TestALoadAddressHoldsForOneProcess(t *testing.T) {
	u := newUser(t)
	u.add("a", "#0  0x00007f3a41c04a48 in ?? () from /opt/liba.so\n", "liba.so.sym", symbols(firstID))
	u.choose(render.BaseChoice, "liba.so", "0x7f3a41c00000")
	u.add("b", "#0  0x00007f3a41c04a4c in ?? () from /opt/liba.so\n")
	u.wantFunctions("1111 -")
	u.remove("a")
	u.wantFunctions("-")
}

func TestRefusedFilesStandInATable(t *testing.T) {
	u := newUser(t)
	u.add("log", crashOf(1, firstID))
	for n := range 20 {
		u.add(fmt.Sprint(n, "/liba.so.sym"), symbols(strings.Repeat(fmt.Sprint(40+n), 20)))
	}
	text := u.text(u.Results(nil))
	u.sees(text, "7/liba.so.sym arm64 47474747 has lines Another build. Use it anyway", "!--use", "!"+strings.Repeat("40", 5))
	if count := strings.Count(text, "Add the build that crashed"); count != 1 {
		t.Errorf("the advice is given %d times in\n%s", count, text)
	}
	u.add("right/liba.so.sym", symbols(firstID))
	open := []string{render.ElementID("part", "library liba.so")}
	u.sees(u.text(u.Results(open)), "Choice right/liba.so.sym arm64 11111111 has lines Used", "!Add the build")

	var copied strings.Builder
	if err := render.Text(onPage, &copied, u.SelectedReport(), render.TextStyle{}); err != nil {
		t.Fatal(err)
	}
	u.sees(copied.String(), "7/liba.so.sym: Another build.", "!Add the build")
}
