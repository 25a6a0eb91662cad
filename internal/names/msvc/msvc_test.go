package msvc

import (
	"strings"
	"testing"

	"epitaph/internal/fixture"
)

const source = `namespace tide {
enum class Phase { ebb };
union Word { int i; };
template <class T, int N> struct Ring {
  Ring() {}
  virtual ~Ring() {}
  T at(long, const Ring &, Ring *) const { return {}; }
  template <class... U> static void each(U &&...) {}
  bool operator||(int) { return true; }
  operator int() const { return 0; }
};
template struct Ring<Word *const *, -3>;
template void Ring<Ring<bool, 0> *, 300>::each<Phase, wchar_t>(Phase &&, wchar_t &&);
void pointers(void (*)(int, ...), int (Ring<char, 1>::*)(float) const, int Word::*, const char (&)[4], decltype(nullptr), unsigned long long) {}
namespace { __attribute__((used)) void hidden(volatile double *) {} }
}`

func symbols(t testing.TB) (list []string) {
	for _, cpu := range []string{"x86_64", "i686"} {
		dir := t.TempDir()
		fixture.Run(t, dir, "clang-19", "--target="+cpu+"-windows-msvc", "-fno-rtti", "-c", fixture.Write(t, dir, "a.cc", source), "-o", "a.o")
		for line := range strings.Lines(string(fixture.Run(t, dir, "llvm-nm-19", "a.o"))) {
			if words := strings.Fields(line); len(words) == 3 && strings.EqualFold(words[1], "t") && words[2][0] == '?' {
				list = append(list, words[2])
			}
		}
	}
	return list
}

func TestNamesAreLLVMs(t *testing.T) {
	list := symbols(t)
	flags := strings.Fields("--no-access-specifier --no-calling-convention --no-return-type --no-member-type")
	blocks := strings.Split(strings.TrimSpace(string(fixture.Run(t, "", "llvm-undname-19", append(flags, list...)...))), "\n\n")
	if len(list) < 16 || len(blocks) != len(list) {
		t.Fatalf("%d symbols, %d answers", len(list), len(blocks))
	}
	for i, symbol := range list {
		_, want, _ := strings.Cut(blocks[i], "\n")
		if got, _ := Demangle(symbol); got != want {
			t.Errorf("%s\n got %s\nwant %s", symbol, got, want)
		}
	}
}

func TestTypeName(t *testing.T) {
	if got := TypeName(".?AVruntime_error@std@@"); got != "std::runtime_error" {
		t.Error(got)
	}
}

func FuzzDemangle(f *testing.F) {
	for _, symbol := range append(symbols(f), "?f@@YAX"+strings.Repeat("PEA", 5000)+"H@Z") {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		if name, ok := Demangle(symbol); ok && name == "" {
			t.Error("an empty name")
		}
	})
}
