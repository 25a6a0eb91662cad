package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/fixture"
)

// A sanitizer starts this test's binary through a link, as it would the command.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "llvm-symbolizer" {
		main()
	}
	os.Exit(m.Run())
}

const harbourSource = `#include <stdlib.h>
namespace harbour {
template <class T> struct Berth { T *draft; T at(int i) const { return draft[i] * 3; } };
template <class T> inline T deepest(const Berth<T> &b, int n) {
  T most = 0;
  for (int i = 0; i < n; i++) if (b.at(i) > most) most = b.at(i);
  return most;
}
__attribute__((noinline)) long sound(Berth<long> *b, int n) { return deepest(*b, n) + 1; }
}
int main(int argc, char **) {
  harbour::Berth<long> b{(long *)calloc(4, 8)};
  free(b.draft);
  return harbour::sound(&b, argc + 2);
}
`

func harbour(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "harbour.cc", harbourSource)
	fixture.Run(t, dir, compiler, append(flags, "-g", "-w", "harbour.cc", "-o", "harbour")...)
	return filepath.Join(dir, "harbour")
}

func TestPrintsWhatAddr2lineDoes(t *testing.T) {
	for compiler, flags := range map[string][]string{"g++": {"-O2"}, "clang++-19": {"-O1", "-gdwarf-4"}} {
		program := harbour(t, compiler, flags...)
		listing := fixture.Run(t, "", "llvm-objdump-19", "--disassemble-symbols=main,_ZN7harbour5soundEPNS_5BerthIlEEi", program)
		addresses := []string{"0", "0x7fffff00", ",", "main+4"}
		for _, row := range regexp.MustCompile(`(?m)^ +([0-9a-f]+):.*\t(?:mov|add|cmp|lea|call|j)`).FindAllSubmatch(listing, -1) {
			addresses = append(addresses, string(row[1]))
		}
		if len(addresses) < 20 {
			t.Fatalf("few instructions in\n%s", listing)
		}
		for _, flags := range [][]string{
			{"-e", program}, {"-Cfe", program}, {"-afipsC", "-e" + program}, {"-i", "-a", "-e", program, "-f"}, {"-pie", program},
			{"--exe=" + program, "--functions", "--inlines", "--demangle", "--basenames", "--pretty-print", "--addresses"},
		} {
			want := string(fixture.Run(t, "", "addr2line", append(flags, addresses...)...))
			for _, o := range []outcome{epitaph("", append(flags, addresses...)...), epitaph(strings.Join(addresses, "\n")+"\n", flags...)} {
				if diff := cmp.Diff(want, o.stdout+o.stderr); diff != "" || o.status != 0 {
					t.Fatalf("%s %q: status %d (-GNU +ours)\n%s", compiler, flags, o.status, diff)
				}
			}
		}
	}
}

func TestAddr2lineAnswersALineAtATime(t *testing.T) {
	input, feed := io.Pipe()
	printed, output := io.Pipe()
	defer feed.Close()
	go runAs("addr2line", []string{"-e", exampleLibrary, "-a"}, input, output, io.Discard)
	lines := bufio.NewScanner(printed)
	for address := range 3 {
		fmt.Fprintf(feed, "%x\n", address)
		// This hangs until the test's deadline if an answer is held back.
		if lines.Scan(); lines.Text() != fmt.Sprintf("0x%016x", address) || !lines.Scan() {
			t.Fatalf("got %q", lines.Text())
		}
	}
}

func TestASanPrintsWhatItDoesWithLLVMsSymbolizer(t *testing.T) {
	program := harbour(t, "clang++-19", "-O1", "-fsanitize=address")
	self, err := os.Executable()
	ours := filepath.Join(t.TempDir(), "llvm-symbolizer")
	if err != nil || os.Symlink(self, ours) != nil {
		t.Fatal("no link could be made", err)
	}
	theirs, err := exec.LookPath("llvm-symbolizer-19")
	if err != nil {
		t.Fatal(err)
	}
	frames := func(symbolizer string) (frames []string) {
		crashing := exec.Command(program)
		crashing.Env = []string{"ASAN_SYMBOLIZER_PATH=" + symbolizer}
		report, _ := crashing.CombinedOutput()
		for _, frame := range regexp.MustCompile(`#\d+ 0x\w+ in (.*harbour.cc.*)|(SUMMARY.*)`).FindAllSubmatch(report, -1) {
			frames = append(frames, string(frame[1])+string(frame[2]))
		}
		if len(frames) < 6 || bytes.Contains(report, []byte("WARNING")) {
			t.Fatalf("with %s:\n%s", symbolizer, report)
		}
		return frames
	}
	if diff := cmp.Diff(frames(theirs), frames(ours)); diff != "" {
		t.Errorf("(-llvm +ours)\n%s", diff)
	}
}
