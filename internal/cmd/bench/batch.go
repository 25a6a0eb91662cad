package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// tombstoneBatch takes many copies of a large protobuf tombstone to a bundle, back from it, and into the page.
func tombstoneBatch() ([]target, error) {
	const few, many = 200, 1000
	sample, err := sampleTombstone()
	if err != nil {
		return nil, err
	}
	var paths []string
	for i := range many {
		path, err := write(fmt.Sprintf("batch/tombstone_%04d.pb", i), withPID(sample, 20_000+i))
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	progress("%d tombstones to a bundle, and back", few)
	bundle, list := filepath.Join(folder, "batch.html"), filepath.Join(folder, "batch.list")
	written, err := command("", append([]string{epitaph, "--no-system", "--format", "bundle", "-o", bundle}, paths[:few]...)...)()
	if err != nil {
		return nil, err
	}
	read, err := command("", epitaph, "--no-system", "--format", "list", "-o", list, bundle)()
	if err != nil {
		return nil, err
	}
	if text, err := os.ReadFile(list); err != nil || bytes.Count(text, []byte("\n")) < few {
		return nil, fmt.Errorf("%s does not list the %d crashes of %s", list, few, bundle)
	}
	progress("%d tombstones in the page", many)
	v, err := runBrowser("batch.js", append([]string{exampleLibrary}, paths...)...)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(v.Text, fmt.Sprint(many, " crashes")) {
		return nil, fmt.Errorf("the page does not show %d crashes: %.500s", many, v.Text)
	}
	table := newTable("Protobuf tombstones", "")
	fmt.Fprintf(table, "%d to a bundle\t%s\nthat bundle read back\t%s\n%d in the page\t%s\n", few, written, read, many, v.cost)
	fmt.Fprintf(table, "then a library\t%.2f s\nthen another crash\t%.2f s\nthen a search\t%.2f s\n", v.DoneSeconds, v.SelectSeconds, v.SearchSeconds)
	return []target{
		{"Terminal: memory, 200 tombstones to a bundle that opens", written.Bytes / 1e6, 400, " MB"},
		{"Page: the engine's memory, 1,000 tombstones", v.Bytes / 1e6, 1500, " MB"},
		{"Page: the slower of a click and a search among them", max(v.SelectSeconds, v.SearchSeconds), 1, " s"},
	}, table.Flush()
}

// Field numbers of debuggerd's tombstone.proto.
const pidField, tidField, signalField, threadField, mappingField = 5, 6, 10, 16, 17

// withPID relies on the last value of a field being the one that counts.
func withPID(tombstone []byte, pid int) []byte {
	return append(bytes.Clone(tombstone), encode(pidField, pid)...)
}

// encode encodes pairs of a field number and its value: an int, a string or a message.
func encode(pairs ...any) (out []byte) {
	for i := 0; i < len(pairs); i += 2 {
		field := protowire.Number(pairs[i].(int))
		if number, ok := pairs[i+1].(int); ok {
			out = protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), uint64(number))
		} else {
			out = protowire.AppendString(protowire.AppendTag(out, field, protowire.BytesType), fmt.Sprintf("%s", pairs[i+1]))
		}
	}
	return out
}

// sampleTombstone returns the file that -tombstone names, or else invents one with the counts of a real app's:
// 62 threads, 1,000 frames and 2,850 mappings.
func sampleTombstone() ([]byte, error) {
	if *tombstone != "" {
		return os.ReadFile(*tombstone)
	}
	const base, span, modules, threads = 0x7100000000, 0x400000, 400, 62
	pathOf := func(module int) string { return fmt.Sprintf("/system/lib64/libservice%d.so", module) }
	idOf := func(module int) string { return fmt.Sprintf("%032x", 0x5eed0000+module) }
	out := encode(1, 1, 4, "2031-09-10 07:06:05+0000", tidField, 100, 9, "org.fernway.atlas", signalField, encode(1, 11, 2, "SIGSEGV", 4, "SEGV_MAPERR", 8, 1))
	for t := range threads {
		thread := encode(1, 100+t, 2, fmt.Sprint("worker-", t))
		for r := range 34 {
			thread = append(thread, encode(3, encode(1, fmt.Sprint("x", r), 2, base+(t*34+r)*0x51f08))...)
		}
		for f := range 16 + 8*max(0, 1-t) {
			module, offset := (t%9+f*f)%40, 0x1000+0x124*f+0x40*(t%20)
			name := fmt.Sprintf("service%d::Queue<service::Task>::step%d(std::__1::unique_lock<std::__1::mutex>&, int)", module, f+t%20)
			thread = append(thread, encode(4, encode(1, offset, 2, base+module*span+offset, 4, name, 5, 36, 6, pathOf(module), 8, idOf(module)))...)
		}
		out = append(out, encode(threadField, encode(1, 100+t, 2, thread))...)
	}
	for m := range 2850 {
		start, module, part := base+m/4*span+m%4*0x10000, m/4, m%4
		mapping := encode(1, start, 2, start+0x10000, 4, 1, 5, 1, 7, fmt.Sprintf("[anon:region %d]", m%300))
		if module < modules {
			mapping = encode(1, start, 2, start+0x10000, 3, part*0x10000, 4, 1, 6, max(0, 1-part), 7, pathOf(module), 8, idOf(module))
		}
		out = append(out, encode(mappingField, mapping)...)
	}
	return out, nil
}

// readBack reads redacted reports of 500 and of 5,000 crashes that all look alike once redacted.
func readBack() ([]target, error) {
	log, err := os.ReadFile(exampleLog)
	if err != nil {
		return nil, err
	}
	var programs []program
	for _, count := range []int{500, 5000} {
		var logs []byte
		for i := range count {
			logs = append(logs, bytes.ReplaceAll(log, []byte("pid: "), fmt.Appendf(nil, "pid: %d", i+1))...)
		}
		path, err := write(fmt.Sprintf("read-back/%d.txt", count), logs)
		if err != nil {
			return nil, err
		}
		if err := runTool("", epitaph, "--no-system", "--redact", "--format", "json", "-o", path+".json", path, exampleLibrary); err != nil {
			return nil, err
		}
		var report struct{ Crashes []struct{} }
		out, err := exec.Command(epitaph, "--no-system", "--format", "json", path+".json").Output()
		if err != nil || json.Unmarshal(out, &report) != nil || len(report.Crashes) != count {
			return nil, fmt.Errorf("%s.json gives %d crashes of %d", path, len(report.Crashes), count)
		}
		programs = append(programs, command("", epitaph, "--no-system", path+".json"))
	}
	progress("reading back redacted reports")
	costs, err := race(programs...)
	if err != nil {
		return nil, err
	}
	table, ratio := newTable("A redacted report", "500 crashes", "5,000", "ratio"), costs[1].Seconds/costs[0].Seconds
	fmt.Fprintf(table, "read back\t%s\t%s\t%.1f\n", costs[0], costs[1], ratio)
	return []target{{"Terminal: time to read back ten times the crashes", ratio, 11, "x"}}, table.Flush()
}

// manyThreads finds the longest that the page's own thread is held up by 300 threads of 30 frames, as their library is added.
func manyThreads(libraries []*library) ([]target, error) {
	const threads, depth = 300, 30
	l := libraries[0]
	addresses := l.addresses(threads)
	log := l.tombstones(addresses[:depth])
	for t := 1; t < threads; t++ {
		log = fmt.Appendf(log, "--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\npid: 1000, tid: %d, name: worker-%d  >>> bench <<<\nbacktrace:\n", 1000+t, t)
		for i, address := range addresses[t*depth:][:depth] {
			log = l.appendFrame(log, i, address)
		}
	}
	path, err := write("threads.txt", log)
	if err != nil {
		return nil, err
	}
	progress("300 threads in the page")
	var last visit
	costs, err := race(func() (_ cost, err error) {
		last, err = runBrowser("threads.js", path, l.plain)
		return last.cost, err
	})
	if err != nil {
		return nil, err
	}
	table := newTable("300 threads of 30 frames", "longest freeze", "elements")
	fmt.Fprintf(table, "in the page\t%.2f s\t%d\n", costs[0].Seconds, last.Elements)
	return []target{{"Page: the longest freeze with 300 threads", costs[0].Seconds, 0.2, " s"}}, table.Flush()
}
