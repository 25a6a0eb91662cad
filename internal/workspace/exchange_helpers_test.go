package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/web"
)

var crashFormats = []Format{Text, Markdown, JSON, HTML, Bundle}

func dropOf[T string | []byte](name string, content T) Drop {
	return Drop{Name: name, Sources: []files.Source{{Name: name, Size: int64(len(content)), Reader: bytes.NewReader([]byte(content))}}}
}

func holding(drops ...Drop) *Workspace {
	w := New(inflate.Native, nil)
	w.Add(drops...)
	return w
}

func reportOn(drops ...Drop) *crash.Report { return holding(drops...).Report(crash.Choices{}) }

// exported returns an export as a file to drop. A bundle's page has no engine, which keeps it small.
func exported(t *testing.T, w *Workspace, options ExportOptions) []byte {
	t.Helper()
	options.Page = web.Assets{}.WritePage
	export, err := w.Export(w.Report(crash.Choices{}), crash.Choices{}, options)
	var content bytes.Buffer
	if err == nil {
		err = export.Write(t.Context(), &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

const geoSource = `
extern "C" int outside(int);
namespace geo {
static inline __attribute__((always_inline)) int peek(int *p) { return *p * 3; }
__attribute__((noinline)) int fit(int *p) { return outside(peek(p)) + 1; }
__attribute__((noinline)) int fit(long n, int *p) { return fit(p + n) * 5; }
__attribute__((noinline)) int tile(int *p) { outside(2); return fit(7, p) - 2; }
int draw(int *p) { outside(3); outside(4); return tile(p) + 9; }
}`

// geo is a library and a stack in it: the load in fit, and then each caller's call.
type geo struct {
	path, id string
	frames   []geoFrame
}

type geoFrame struct {
	symbol, function string
	address, offset  uint64
}

func buildGeo(t *testing.T, flags ...string) geo {
	t.Helper()
	g := geo{path: fixture.AndroidLibrary(t, "libgeo.so", geoSource, append(flags, "-Wl,-Bsymbolic")...)}
	g.id = fixture.BuildID(t, g.path)
	listing := string(fixture.Run(t, "", "llvm-objdump-19", "-d", "--no-show-raw-insn", g.path))
	wanted := "ldr"
	for _, f := range [][2]string{{"_ZN3geo3fitEPi", "geo::fit(int*)"}, {"_ZN3geo3fitElPi", "geo::fit(long, int*)"}, {"_ZN3geo4tileEPi", "geo::tile(int*)"}, {"_ZN3geo4drawEPi", "geo::draw(int*)"}} {
		_, body, _ := strings.Cut(listing, "<"+f[0]+">:\n")
		before, _, _ := strings.Cut(body, wanted)
		var start, address uint64
		_, _ = fmt.Sscanf(body, "%x:", &start)
		if _, err := fmt.Sscanf(before[strings.LastIndexByte(before, '\n')+1:], "%x:", &address); err != nil {
			t.Fatalf("no %q in %s: %v", wanted, f[0], err)
		}
		g.frames, wanted = append(g.frames, geoFrame{f[0], f[1], address, address - start}), "<"+f[0]+">"
	}
	return g
}

func (g geo) drop() Drop { return FromPath(g.path) }

// log prints a line for each frame. back is 4 for a caller, for the logs that print return addresses.
func (g geo) log(header string, line func(n int, f geoFrame, back uint64) string) string {
	for n, f := range g.frames {
		header += line(n, f, uint64(min(n, 1)*4)) + "\n"
	}
	return header
}

func (g geo) tombstone() string {
	return g.log(`*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***
Build fingerprint: 'acme/heron/heron:14/AB1C.200101.001/1234567:user/release-keys'
ABI: 'arm64'
pid: 4821, tid: 4860, name: render  >>> org.fernway.atlas <<<
signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x38
backtrace:
`, func(n int, f geoFrame, _ uint64) string {
		return fmt.Sprintf("  #%02d pc %016x  /data/app/org.fernway.atlas-1/lib/arm64/libgeo.so (BuildId: %s)", n, f.address, g.id)
	})
}

// expected returns llvm-symbolizer's chains, as chainsOf spells them.
func (g geo) expected(t *testing.T) (chains []string) {
	t.Helper()
	var addresses []uint64
	for _, f := range g.frames {
		addresses = append(addresses, f.address)
	}
	for _, chain := range fixture.Symbolize(t, g.path, addresses, "--demangle") {
		var text string
		for _, place := range chain {
			text += fmt.Sprintf("%s %s:%d; ", place.Symbol, path.Base(place.File), place.Line)
		}
		chains = append(chains, text)
	}
	return chains
}

// chainsOf returns the inline chains of the frames of a report's only crash that are in libgeo.so.
func chainsOf(t *testing.T, r *crash.Report) (chains []string) {
	t.Helper()
	if len(r.Crashes) != 1 {
		t.Fatalf("got %d crashes from %+v", len(r.Crashes), r.Inputs)
	}
	for f := range r.Crashes[0].Frames {
		if cmp.Or(f.Module, f.Library) != "libgeo.so" {
			continue
		}
		var text string
		for _, l := range f.Locations {
			text += fmt.Sprintf("%s %s:%d; ", l.Function, path.Base(l.File), l.Line)
		}
		chains = append(chains, text)
	}
	return chains
}
