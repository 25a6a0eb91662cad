package workspace

import (
	"epitaph/internal/input/core"
	"epitaph/internal/input/dump"
	"epitaph/internal/input/files"
	"epitaph/internal/input/minidump"
)

// readDump reads a core file or a minidump. Its memory stays in the file, for each report to unwind anew.
func (w *Workspace) readDump(in *input) error {
	var file dump.File
	if open := in.file.Unpacker(); open != nil {
		file = dump.Packed(open)
	} else {
		file = dump.Plain(in.file.Open())
	}
	read := core.Read
	if in.file.Kind == files.Minidump {
		read = minidump.Read
	}
	c, err := read(file)
	if err == nil {
		w.keep(in, c)
	}
	return err
}
