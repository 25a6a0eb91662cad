package web

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io/fs"
	"path"

	"epitaph/internal/message"
)

// Example is a crash of our own making, with its symbols.
type Example struct {
	Name  string
	Label message.Key
	// Folder is under static, and Files are under Folder.
	Folder string
	Files  []string
}

// Examples are those that the page offers. The first is behind "Try an example".
var Examples = []Example{
	{"android", "page.example-android", "example", []string{"tombstone.txt", "libatlas.so"}},
	{"linux", "page.example-linux", "more-examples/linux", []string{"asan.txt", "quill.debug", "src/mixer.cc"}},
	{"apple", "page.example-apple", "more-examples/apple", []string{"Fernlog.crash", "Fernlog.app.dSYM/Contents/Resources/DWARF/Fernlog", "src/outline.cc"}},
	{"windows", "page.example-windows", "more-examples/windows", []string{"windbg.txt", "mosaic.pdb", "src/grid.cc"}},
	{"java", "page.example-java", "more-examples/java", []string{"trace.txt", "mapping.txt", "src/Planner.java", "src/Trip.java", "src/Stop.java"}},
}

// ExampleFile is a file of an Example, as the page holds it.
type ExampleFile struct {
	Example string `json:"example"`
	Name    string `json:"name"`
	Content string `json:"content"` // gzip, then base64
}

func loadExamples(static fs.FS) (files []ExampleFile, _ error) {
	for _, example := range Examples {
		for _, name := range example.Files {
			content, err := fs.ReadFile(static, path.Join(example.Folder, name))
			if err != nil {
				return nil, err
			}
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, err = w.Write(content)
			if err := errors.Join(err, w.Close()); err != nil {
				return nil, err
			}
			files = append(files, ExampleFile{example.Name, name, base64.StdEncoding.EncodeToString(packed.Bytes())})
		}
	}
	return files, nil
}
