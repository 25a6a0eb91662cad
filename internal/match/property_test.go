package match_test

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/logs"
	"epitaph/internal/library"
	"epitaph/internal/pipeline"
)

// TestAnyCrash holds crashes made of arbitrary parts, as a stranger's export may be, to run's invariants.
func TestAnyCrash(t *testing.T) {
	b := atlas(t, arch.X8664)
	files := []*library.File{
		open(t, "libatlas.so", b.path), open(t, "old/libatlas.so", editedAtlas(t, arch.X8664).path),
		open(t, "arm/libatlas.so", atlas(t, arch.ARM).path), open(t, "libatlas.so.dbg", objcopy(t, b.path, "--only-keep-debug")),
	}
	address := rapid.Custom(func(t *rapid.T) crash.Addr {
		offset := rapid.OneOf(rapid.SampledFrom([]uint64{0, b.stores["fault"].start, b.calls["evict"].end, b.calls["trim"].end}), rapid.Uint64Max(0x3000))
		base := rapid.SampledFrom([]uint64{0, 0, loadAddress, loadAddress, 1<<64 - arch.PageSize})
		return crash.Addr{Value: base.Draw(t, "base") + offset.Draw(t, "offset"), Valid: true}
	})
	maybe := rapid.OneOf(rapid.Just(crash.Addr{}), address)
	module := rapid.SampledFrom([]string{"", "libatlas.so", "libatlas.so", "base.apk", "libc.so"})
	frame := rapid.Custom(func(t *rapid.T) crash.Frame {
		f := crash.Frame{
			Module: module.Draw(t, "module"), Address: rapid.OneOf(address, maybe).Draw(t, "address"), MapOffset: maybe.Draw(t, "map offset"),
			ID:    crash.ModuleID{Build: rapid.SampledFrom([]string{"", "", "", b.id, otherID}).Draw(t, "id")},
			Basis: rapid.SampledFrom([]crash.Basis{crash.Absolute, crash.AndroidPC, crash.FileRelative, crash.FileOffset, crash.ImageRelative, crash.CodeRelative, crash.Bare}).Draw(t, "basis"),
			Role:  rapid.SampledFrom([]crash.FrameRole{crash.Exact, crash.Return, crash.Call}).Draw(t, "role"),
		}
		if name := rapid.SampledFrom([]string{"", "", "poke", "evict", "other"}).Draw(t, "name"); name != "" {
			f.Printed = logged(name)
			f.Printed[0].Offset = maybe.Draw(t, "name offset")
		}
		return f
	})
	mapping := rapid.Custom(func(t *rapid.T) crash.Mapping {
		kind := rapid.SampledFrom([]crash.MappingKind{"", crash.ImageMapping, crash.CodeMapping, crash.TextMapping}).Draw(t, "kind")
		start := crash.At(arch.PageStart(address.Draw(t, "start").Value))
		return crash.Mapping{Kind: kind, Start: start, End: maybe.Draw(t, "end"), Path: module.Draw(t, "path")}
	})
	rapid.Check(t, func(t *rapid.T) {
		c := &crash.Crash{
			OS: rapid.SampledFrom([]string{"", "Android"}).Draw(t, "os"), OSVersion: rapid.SampledFrom([]string{"", "5", "7", "9", "14"}).Draw(t, "version"),
			Stacks:   []crash.Stack{{Crashed: true, Frames: rapid.SliceOfN(frame, 0, 6).Draw(t, "frames")}},
			Mappings: rapid.SliceOfN(mapping, 0, 2).Draw(t, "mappings"),
		}
		run(t, c, given(rapid.SliceOfDistinct(rapid.SampledFrom(files), func(f *library.File) string { return f.Name }).Draw(t, "files")...))
	})
}

func TestEverySampleLog(t *testing.T) {
	paths, _ := filepath.Glob("../input/logs/testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("the sample logs have moved")
	}
	in := given(open(t, "libtilecore.so", atlas(t, arch.ARM64).path), open(t, "libquill.so", atlas(t, arch.X8664).path))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if err := logs.Read(f, func(c *crash.Crash) bool { run(t, c, in); run(t, c, pipeline.Inputs{}); return true }); err != nil {
				t.Fatal(err)
			}
		})
	}
}
