package wasm

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"epitaph/internal/fixture"
	"epitaph/internal/object"
)

func build(t testing.TB) []byte {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "a.c", `int outside(int); __attribute__((noinline)) int inner(int n) { return outside(n) + 1; }
__attribute__((export_name("run"))) int outer(int n) { return inner(n) * 3; }`)
	fixture.Run(t, dir, "clang-19", "--target=wasm32", "-O1", "-nostdlib", "-Wl,--no-entry,--allow-undefined,--import-memory,--build-id=0x1234abcd", "a.c", "-o", "a.wasm")
	return fixture.Read(t, filepath.Join(dir, "a.wasm"))
}

func open(data []byte) (*module, error) {
	objects, err := Open(object.Source{Name: "a.wasm", Reader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Head: data})
	if err != nil {
		return nil, err
	}
	return objects[0].(*module), nil
}

func TestNamesCountPastImports(t *testing.T) {
	data := build(t)
	m, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range m.functions().Functions() {
		names = append(names, f.Name)
	}
	if !slices.Equal(names, []string{"inner", "outer"}) || m.ID().Build != "1234abcd" || m.ModuleName() != "a.wasm" || !m.Damage().IsZero() {
		t.Errorf("functions %q, id %v, name %q, damage %v", names, m.ID(), m.ModuleName(), m.Damage())
	}
	if cut, err := open(data[:len(data)-3]); err != nil || cut.Damage().IsZero() {
		t.Errorf("a file that is cut short is not called damaged: %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(build(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := open(data)
		if err != nil {
			return
		}
		m.ModuleName()
		for _, function := range m.functions().Functions() {
			m.CallAt(function.Address)
			if function.Address+function.Size > uint64(m.code.size) {
				t.Errorf("%+v ends past the code", function)
			}
		}
	})
}
