package workspace

import (
	"bytes"

	"epitaph/internal/crash"
	"epitaph/internal/export"
	"epitaph/internal/imported"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
)

// readExport reads a JSON or HTML export.
func (w *Workspace) readExport(in *input) error {
	read, err := export.Read(in.file.Stream())
	if err != nil {
		return err
	}
	if len(read.Report.Crashes)+len(read.Symbols) == 0 {
		return message.ExportEmpty.Say()
	}
	in.packed = read.Symbols
	if !in.drop.SymbolsOnly {
		for _, c := range read.Report.Crashes {
			if !w.keepReported(in, c) {
				break
			}
		}
	}
	return nil
}

func (w *Workspace) keepReported(in *input, c *crash.Crash) bool {
	c = c.Whole()
	imported.Vet(c)
	c.Source, c.Line = in.file.Name, 0
	if c = c.Pack(); w.makeRoom(in, c) {
		in.reported = append(in.reported, c)
	}
	return !in.lacksRoom
}

// unpack returns the symbol files inside the symbol bundles among inputs.
func (w *Workspace) unpack(inputs []*input) (unpacked []*input) {
	for _, in := range inputs {
		if len(in.packed) == 0 {
			continue
		}
		sources := make([]files.Source, len(in.packed))
		for i, s := range in.packed {
			sources[i] = files.Source{Name: in.file.Name + "!" + s.Name, Size: int64(len(s.Gzipped)), Reader: bytes.NewReader(s.Gzipped)}
		}
		for _, file := range files.Expand(sources, w.inflater, func(int) {}) {
			if file.Kind != files.Symbols {
				in.problem = explain(in.file.Name, message.ExportDamaged.With(message.Args{message.Cause: message.Key("term.not-unpacked")}))
				continue
			}
			file.Parent = in.file
			unpacked = append(unpacked, &input{file: file, drop: in.drop, place: len(in.drop.Listed) + in.place})
		}
	}
	return unpacked
}
