package variables_test

import (
	"bytes"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/workspace"
)

// FuzzDamagedLibrary changes bytes of the example's code and debug data, three bytes of input to a change.
func FuzzDamagedLibrary(f *testing.F) {
	const example = "../../static/example"
	library, tombstone := fixture.Read(f, filepath.Join(example, "libatlas.so")), fixture.Read(f, filepath.Join(example, "tombstone.txt"))
	file, err := elf.NewFile(bytes.NewReader(library))
	if err != nil {
		f.Fatal(err)
	}
	var offsets []uint64
	for _, s := range file.Sections {
		for i := uint64(0); i < s.Size && (s.Name == ".text" || strings.HasPrefix(s.Name, ".debug_") && s.Name != ".debug_str"); i++ {
			offsets = append(offsets, s.Offset+i)
		}
	}
	f.Add([]byte{})
	f.Add([]byte{0, 40, 0xff, 2, 7, 0x13, 5, 90, 0})
	f.Fuzz(func(t *testing.T, changes []byte) {
		damaged := slices.Clone(library)
		for i := 0; i+3 <= len(changes); i += 3 {
			damaged[offsets[(int(changes[i])<<8|int(changes[i+1]))%len(offsets)]] = changes[i+2]
		}
		w := workspace.New(inflate.Native, nil)
		for name, content := range map[string][]byte{"libatlas.so": damaged, "tombstone": tombstone} {
			w.Add(workspace.Drop{Name: name, Sources: []files.Source{{Name: name, Size: int64(len(content)), Reader: bytes.NewReader(content)}}})
		}
		c := w.Report(crash.Choices{}).Crashes[0]
		for name, v := range variablesOf(c.CrashedStack()) {
			if v.Value == "" && v.Reason.IsZero() {
				t.Errorf("%s has neither a value nor a reason", name)
			}
		}
		if got := c.Findings[0].Expression; len(changes) < 3 && got != "this->slots_" {
			t.Errorf("the example's pointer is called %q", got)
		}
	})
}
