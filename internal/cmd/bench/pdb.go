package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"epitaph/internal/fixture"
)

// The DLL is one object file of static functions, linked many times. Each copy is a module of the PDB.
const (
	pdbFunctions = 1500
	pdbModules   = 260
	pdbFrames    = 32
	leastPDBSize = 200e6
)

func buildLargePDB() (dll string, err error) {
	dir := filepath.Join(folder, "pdb")
	dll = filepath.Join(dir, "tide.dll")
	if _, err := os.Stat(dll); err == nil {
		return dll, nil
	}
	progress("building a DLL of %d modules", pdbModules)
	var source strings.Builder
	source.WriteString("static volatile int sink;\nstatic inline int blend(int a, int b) {\n  if (a > b) sink = a;\n  return a * sink + b;\n}\n")
	for i := range pdbFunctions {
		fmt.Fprintf(&source, "__attribute__((used)) static int step%d(int level, int scale) {\n  int high = blend(level, %[1]d);\n  int low = blend(scale, high);\n  return blend(low, level) + high;\n}\n", i)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "tide.c"), []byte(source.String()), 0o644); err != nil {
		return "", err
	}
	build := exec.Command("sh", "-ec", fmt.Sprintf("clang-19 --target=x86_64-windows-msvc -g -O2 -c tide.c; for i in $(seq %d); do cp tide.o m$i.o; done; "+
		"lld-link-19 /dll /noentry /nodefaultlib /debug /out:tide.dll m*.o; rm *.o", pdbModules))
	build.Dir, build.Stderr = dir, os.Stderr
	return dll, build.Run()
}

// largePDB resolves frames that each lie in another module.
func largePDB() ([]target, error) {
	dll, err := buildLargePDB()
	if err != nil {
		return nil, err
	}
	pdb := strings.TrimSuffix(dll, "dll") + "pdb"
	info, err := os.Stat(pdb)
	if err != nil {
		return nil, err
	}
	if info.Size() < leastPDBSize {
		return nil, fmt.Errorf("%s has only %d bytes", pdb, info.Size())
	}
	const imageBase, code, stride = 0x1_8000_0000, 0x1000, 40 * pdbFunctions * pdbModules / pdbFrames
	var addresses []uint64
	var log, list strings.Builder
	for i := range uint64(pdbFrames) {
		addresses = append(addresses, imageBase+code+i*stride&^15)
		fmt.Fprintf(&log, "tide.dll+%#x\n", addresses[i]-imageBase)
		fmt.Fprintf(&list, "%#x\n", addresses[i])
	}
	path, err := write("pdb.txt", []byte(log.String()))
	if err != nil {
		return nil, err
	}
	ours := []string{"bin/epitaph", "--format", "text", path, dll, pdb}
	if err := checkFunctions(ours, dll, addresses); err != nil {
		return nil, err
	}
	costs, err := race(command("", ours...), command(list.String(), "llvm-symbolizer-19", "--obj="+dll))
	if err != nil {
		return nil, err
	}
	table := newTable("PDB", "Epitaph", "llvm-symbolizer")
	fmt.Fprintf(table, "%.0f MB\t%s\t%s\n", float64(info.Size())/1e6, costs[0], costs[1])
	return []target{{"32 frames in a large PDB, against llvm-symbolizer", costs[0].Seconds / costs[1].Seconds, 0.5, "x"}}, table.Flush()
}

// checkFunctions holds the report to llvm-symbolizer's functions and files. It may misread lines, so cmd/compare checks those.
func checkFunctions(command []string, dll string, addresses []uint64) error {
	out, err := exec.Command(command[0], command[1:]...).Output()
	if err != nil {
		return err
	}
	chains, err := fixture.AskSymbolizer(dll, addresses)
	if err != nil {
		return err
	}
	for _, chain := range slices.DeleteFunc(chains, func(chain []fixture.Place) bool { return len(chain) == 0 }) {
		if want := chain[len(chain)-1]; want.Line > 0 && !strings.Contains(string(out), want.Symbol+" at "+want.File) {
			return fmt.Errorf("the report lacks %s at %s", want.Symbol, want.File)
		}
	}
	return nil
}
