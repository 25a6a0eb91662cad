package page

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

// user does to a Screen what the page's script does.
type user struct {
	*Screen
	t *testing.T
}

var onPage = message.Printer{ForPage: true}.Context()

func newUser(t *testing.T) user {
	return user{&Screen{Workspace: workspace.New(inflate.Native, nil)}, t}
}

func sourceOf(name, content string) files.Source {
	return files.Source{Name: name, Size: int64(len(content)), Reader: bytes.NewReader([]byte(content))}
}

// add drops files, given as a name and a content each.
func (u user) add(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		u.Workspace.Add(workspace.Drop{Name: pairs[i], Sources: []files.Source{sourceOf(pairs[i], pairs[i+1])}})
	}
	u.update()
}

func (u user) remove(names ...string) {
	for _, name := range names {
		u.Workspace.Remove(name)
	}
	u.update()
}

func (u user) update() { u.Show(onPage, u.Resolve()) }

func (u user) html(component templ.Component) string {
	u.t.Helper()
	var html strings.Builder
	if err := component.Render(onPage, &html); err != nil {
		u.t.Fatal(err)
	}
	return html.String()
}

var tags = regexp.MustCompile(`<[^>]*>`)

func (u user) text(component templ.Component) string {
	u.t.Helper()
	return strings.Join(strings.Fields(tags.ReplaceAllString(u.html(component), " ")), " ")
}

// sees checks that a text has each of the parts, and none of those that start with "!".
func (u user) sees(text string, parts ...string) {
	u.t.Helper()
	for _, part := range parts {
		if words, isBanned := strings.CutPrefix(part, "!"); strings.Contains(text, words) == isBanned {
			u.t.Errorf("want %q in\n%s", part, message.Clip(text, 6000))
		}
	}
}

func (u user) read(path string) string {
	u.t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		u.t.Fatal(err)
	}
	return string(content)
}

// tombstone returns a crash with a frame for each "address module".
func tombstone(pid int, frames ...string) string {
	log := fmt.Sprintf("pid: %d, tid: %[1]d, name: render  >>> org.fernway.atlas <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8\nbacktrace:\n", pid)
	for n, frame := range frames {
		address, module, _ := strings.Cut(frame, " ")
		log += fmt.Sprintf("  #%02d pc %016s  /data/app/lib/arm64/%s\n", n, address, module)
	}
	return log
}

func TestTheScreenTurnsToANewCrashAndOtherwiseStays(t *testing.T) {
	u := newUser(t)
	for _, module := range []string{"liba.so", "libb.so", "libc2.so"} {
		u.add(module+".txt", tombstone(7, "4a48 "+module))
		u.sees(u.text(u.Crash(nil)), module+"+0x4a48")
	}
	u.Select(1)
	u.Select(9)
	u.remove("liba.so.txt")
	u.sees(u.text(u.Crash(nil)), "libb.so+0x4a48")
}

func TestANewProblemComesFirst(t *testing.T) {
	u := newUser(t)
	u.add("a.txt", "", "b.txt", "", "c.txt", "", "d.txt", "")
	u.add("new.txt", "")
	if text := u.text(u.Results(nil)); !u.HasNewProblems() || !strings.HasPrefix(text, "new.txt is empty") {
		t.Errorf("got %s", text)
	}
	if u.add("log", tombstone(7, "4a48 liba.so")); u.HasNewProblems() {
		t.Error("a sound log brought up old problems")
	}
}

func TestClosedPartsAreRenderedWhenOpened(t *testing.T) {
	log := bytes.NewBufferString(tombstone(7, "4a48 liba.so"))
	for thread := range 300 {
		fmt.Fprintf(log, "--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\npid: 7, tid: %d, name: w%d  >>> org.fernway.atlas <<<\nbacktrace:\n", 100+thread, thread)
		for n := range 30 {
			fmt.Fprintf(log, "  #%02d pc %016x  /data/app/lib/arm64/liba.so\n", n, 0x100000+thread<<12+n<<4)
		}
	}
	u := newUser(t)
	u.add("log", log.String())
	html := u.html(u.Results(nil))
	if elements := strings.Count(html, "</"); elements > 2000 {
		t.Errorf("the page has %d elements", elements)
	}
	u.sees(html, "w299", "liba.so+0x22b000", "!0x22b1d0", "!backtrace:", "!Load address")

	idOf := func(html, pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(html)[1] }
	thread := idOf(html, `id="([^"]+)"><summary>Thread “w299”`)
	frames := u.html(u.Part(thread))
	u.sees(frames, "liba.so+0x22b1d0", "!In the log")
	frame := idOf(frames, `<details id="([^"]+)"`)
	u.sees(u.text(u.Part(frame)), "In the log 0x22b000")
	u.sees(u.text(u.Part(idOf(html, `class="original" id="([^"]+)"`))), "backtrace:")

	// They stay open as files and crashes come.
	u.add("tiles.cc", "int main() {}\n")
	u.sees(u.text(u.Results([]string{thread, frame})), "In the log 0x22b000", "liba.so+0x22b1d0")
}

func TestALockLeadsToItsHolder(t *testing.T) {
	u := newUser(t)
	u.add("anr", `----- pid 11 at 2031-09-08 07:06:05 -----
"main" prio=5 tid=1 Blocked
  at org.fernway.Cart.pay(Cart.java:12)
  - waiting to lock <0x05ec0bad> (a org.fernway.Lock) held by thread 12
"idle" prio=5 tid=11 Waiting
  at java.lang.Object.wait(Native method)
  - waiting on <0x05ec0bad> (a org.fernway.Lock)
  - locked <0x05ec0bad> (a org.fernway.Lock)
"saver" prio=5 tid=12 Native
  native: #00 pc 00012340  /data/app/libmine.so (mine::work()+8)
  - locked <0x05ec0bad> (a org.fernway.Lock)
`)
	html := u.html(u.Results(nil))
	link := regexp.MustCompile(`value="([^"]+)">Show the holder: Thread “saver”`).FindStringSubmatch(html)
	if link == nil {
		t.Fatalf("no link in\n%s", html)
	}
	u.sees(html, `id="`+link[1]+`"><summary>Thread “saver”`)
}

func TestAFolderSaysThatItsLinksAreLeftOut(t *testing.T) {
	u := newUser(t)
	u.add("log", tombstone(7, "4a48 liba.so"))
	u.sees(u.text(u.Results(nil)), "!links")
	u.Workspace.Add(workspace.Drop{Name: "out", Sources: []files.Source{sourceOf("out/a.d", "a.o: a.c\n")}})
	u.update()
	u.sees(u.text(u.Crash(nil)), "leaves out the links in a folder")
}

func TestGDBsThreadsHaveTheirNumbers(t *testing.T) {
	u := newUser(t)
	u.add("gdb", `Thread 3 "io" received signal SIGSEGV, Segmentation fault.
Thread 3 (Thread 0x7ffff77ff6c0 (LWP 3313) "io"):
#0  0x00007ffff7e2c4d1 in scan () from /opt/liba.so
Thread 2 (Thread 0x7ffff78ff6c0 (LWP 3312) "io"):
#0  0x00007ffff7e2c5d1 in wait () from /opt/liba.so
Thread 1 (Thread 0x7ffff79ff6c0 (LWP 3311)):
#0  0x00007ffff7e2c6d1 in main () from /opt/liba.so
`)
	u.sees(u.text(u.Crash(nil)), "Thread 3 “io” crashed", "Thread 2 “io”", "Thread 1 main")
}
