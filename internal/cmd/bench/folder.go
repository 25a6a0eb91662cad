package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const buildFolderFiles = 20_000

// buildFolder gives the page the example's log, and then a build folder that holds its library. The peer is a
// bare page that only lists the folder, down to a File for each entry.
func buildFolder() (targets []target, err error) {
	path := filepath.Join(folder, "build")
	if err := makeOnce(path, writeBuildFolder); err != nil {
		return nil, err
	}
	table := newTable("A folder of 20,000 files", "bare page", "until the lines show", "ratio", "until all is read")
	for _, way := range []string{"dropped", "picked"} {
		progress("a folder of 20,000 files, %s", way)
		var last visit
		bare := func() (cost, error) {
			v, err := runBrowser("folder.js", "bare", way, path)
			return v.cost, err
		}
		page := func() (_ cost, err error) {
			if last, err = runBrowser("folder.js", "page", way, path, exampleLog); err == nil && !strings.Contains(last.Text, "20000 files") {
				err = fmt.Errorf("the page did not read all of %s: %.2000s", path, last.Text)
			}
			return last.cost, err
		}
		costs, err := race(bare, page)
		if err != nil {
			return nil, err
		}
		ratio := costs[1].Seconds / costs[0].Seconds
		fmt.Fprintf(table, "%s\t%.2f s\t%s\t%.2f\t%.1f s\n", way, costs[0].Seconds, costs[1], ratio, last.DoneSeconds)
		targets = append(targets, target{"Page: lines from a " + way + " folder, against listing it", ratio, 1.5, "x"})
	}
	return targets, table.Flush()
}

// writeBuildFolder writes what CMake leaves: for each source an object, its dependencies and a stamp.
func writeBuildFolder(path string) error {
	object := filepath.Join(folder, "tiles.o")
	if err := runTool("", "clang-19", "--target=aarch64-linux-android21", "-g", "-c", "static/example/src/tiles.cc", "-o", object); err != nil {
		return err
	}
	contents := map[string][]byte{
		".cc.o.d": []byte(strings.Repeat("obj/tiles.o: ../src/atlas/ring.h \\\n", 150)),
		".cc":     []byte(strings.Repeat("int count(const Ring& ring) { return ring.size(); }\n", 200)),
		".stamp":  []byte("done\n"),
	}
	var library []byte
	var err error
	if contents[".cc.o"], err = os.ReadFile(object); err != nil {
		return err
	}
	if library, err = os.ReadFile(exampleLibrary); err != nil {
		return err
	}
	name, extensions := filepath.Base(path), []string{".cc", ".cc.o", ".cc.o.d", ".stamp"}
	for i := range buildFolderFiles - 1 {
		extension := extensions[i%len(extensions)]
		if _, err := write(fmt.Sprintf("%s/part%d/unit%d.dir/file%d%s", name, i/1000, i/40, i/4, extension), contents[extension]); err != nil {
			return err
		}
	}
	_, err = write(name+"/stripped_and_not/arm64-v8a/libatlas.so", library)
	return err
}
