package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const mappingSize = 200e6

// largeMapping retraces one exception through a mapping of 200 MB, alone and inside an AAB, and checks each line.
func largeMapping() (targets []target, err error) {
	progress("writing a mapping of 200 MB")
	text, trace, want := makeMapping()
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	entry, err := archive.Create("BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map")
	if err != nil {
		return nil, err
	}
	if _, err := entry.Write(text); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	log, err := write("java/trace.txt", trace)
	if err != nil {
		return nil, err
	}
	table := newTable("One Java trace", "terminal", "page")
	for _, file := range []struct {
		name    string
		content []byte
	}{{"mapping.txt", text}, {"app.aab", bundle.Bytes()}} {
		path, err := write(filepath.Join("java", file.name), file.content)
		if err != nil {
			return nil, err
		}
		progress("one trace through %s", path)
		costs, err := raceOnMapping(log, path, want)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", file.name, costs[0], costs[1])
		targets = append(targets,
			target{"Terminal: one trace through 200 MB, " + file.name, costs[0].Seconds, 2, " s"},
			target{"Page: one trace through 200 MB, " + file.name, costs[1].Seconds, 5, " s"},
			target{"The larger of their memories, " + file.name, max(costs[0].Bytes, costs[1].Bytes) / 1e6, 200, " MB"})
	}
	return targets, table.Flush()
}

func raceOnMapping(log, mapping string, want [][]string) ([]cost, error) {
	out, err := exec.Command(epitaph, log, mapping).Output()
	if err != nil {
		return nil, err
	}
	for _, place := range slices.Concat(want...) {
		if !bytes.Contains(out, []byte(" at "+place)) {
			return nil, fmt.Errorf("%s does not give %s for %s", epitaph, place, log)
		}
	}
	return race(command("", epitaph, log, mapping), (&job{library: mapping, log: log, want: want}).page())
}

// makeMapping writes classes of R8's shape and of its usual 2 kB, and a trace with frames from all over them.
func makeMapping() (mapping, trace []byte, want [][]string) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("Tile Cache Route Layer Marker Camera Session Query Store Frame Style Label Region Signal Worker Bridge")
	word := func() string { return words[random.IntN(len(words))] }
	var out, frames bytes.Buffer
	out.WriteString("# compiler: R8\n# {\"id\":\"com.android.tools.r8.mapping\",\"version\":\"2.2\"}\n")
	previous := "org.fernway.atlas.Main"
	for n := 0; out.Len() < mappingSize; n++ {
		simple := fmt.Sprint(word(), word(), n)
		class, renamed := "org.fernway.atlas."+strings.ToLower(word())+"."+simple, fmt.Sprintf("p%d.c%d", n/40, n%40)
		fmt.Fprintf(&out, "%s -> %s:\n# {\"id\":\"sourceFile\",\"fileName\":\"%s.kt\"}\n    %s owner -> a\n", class, renamed, simple, previous)
		for method := 'a'; method <= 'c'; method++ {
			name := "draw" + word()
			for position := 1; position < 12; position += 3 {
				inner, outer := 1+random.IntN(900), 1+random.IntN(900)
				fmt.Fprintf(&out, "    %d:%d:int %s.get%s():%d:%[5]d -> %c\n", position, position+2, previous, word(), inner, method)
				fmt.Fprintf(&out, "    %d:%d:void %s(android.graphics.Canvas,int):%d -> %c\n", position, position+2, name, outer, method)
				if n > 0 && method == 'b' && position == 4 && float64(out.Len()) > (float64(len(want))+0.9)*mappingSize/framesPerCrash {
					fmt.Fprintf(&frames, "\tat %s.b(SourceFile:5)\n", renamed)
					inlined := previous[strings.LastIndexByte(previous, '.')+1:]
					want = append(want, []string{fmt.Sprint(inlined, ".kt:", inner), fmt.Sprint(simple, ".kt:", outer)})
				}
			}
		}
		previous = class
	}
	return out.Bytes(), append([]byte("java.lang.IllegalStateException: no tile\n"), frames.Bytes()...), want
}
