package logs

import (
	"fmt"
	"strings"

	"epitaph/internal/crash"
)

// describe writes all that was read of some crashes, but for their text, in a form short enough to state in a test.
func describe(crashes []*crash.Crash) string {
	var out strings.Builder
	for _, c := range crashes {
		writeFields(&out, c.Dialect, "kind", c.Kind, "signal", c.Signal, "code", c.SignalCode, "fault", c.FaultAddress, "access", c.Access,
			"abi", c.ABI, "os", c.OS, "version", c.OSVersion, "device", c.Device, "app", c.AppVersion, "time", c.Time,
			"process", c.Process, "pid", c.PID, "uid", c.UID)
		if c.Message != "" {
			fmt.Fprintf(&out, "  message %q\n", c.Message)
		}
		for _, cause := range c.Causes {
			fmt.Fprintf(&out, "  cause %s\n", cause)
		}
		for _, note := range c.Notes {
			fmt.Fprintf(&out, "  note %s\n", note.Key)
		}
		for _, stack := range c.Stacks {
			describeStack(&out, stack)
		}
		for _, m := range c.Mappings {
			writeFields(&out, "  map "+m.Start.String(), "end", m.End, "kind", m.Kind, "offset", m.Offset, "perms", m.Perms, "path", m.Path, "id", m.BuildID)
		}
		for _, m := range c.Excerpts {
			fmt.Fprintf(&out, "  memory %s %x\n", m.Address, m.Bytes)
		}
	}
	return out.String()
}

func describeStack(out *strings.Builder, stack crash.Stack) {
	writeFields(out, fmt.Sprintf("  stack %q", stack.Title), "crashed", stack.Crashed, "role", stack.Role, "tid", stack.TID, "state", stack.State)
	for _, wait := range stack.Waits {
		fmt.Fprintf(out, "    wait %s\n", wait)
	}
	var registers []any
	for _, r := range stack.Registers {
		registers = append(registers, r.Name, r.Value)
	}
	if registers != nil {
		writeFields(out, "    registers", registers...)
	}
	for _, f := range stack.Frames {
		head := strings.Join(strings.Fields(fmt.Sprint("- ", f.Module, " ", f.Address, " ", f.Basis, " ", f.Role, " ", f.Text)), " ")
		for _, l := range f.Printed {
			head += " {" + l.Symbol
			if l.Offset.Valid {
				head += "+" + l.Offset.String()
			}
			if l.File != "" {
				head += fmt.Sprintf(" @ %s:%d", l.File, l.Line)
			}
			head += "}"
		}
		writeFields(out, "    "+head, "absolute", f.Absolute, "offset", f.MapOffset, "id", f.ID.Build, "debug", f.ID.Debug)
	}
}

// writeFields writes a line of the names and values in pairs, leaving out empty values.
func writeFields(out *strings.Builder, head string, pairs ...any) {
	out.WriteString(head)
	for i := 0; i < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" && value != "0" && value != "false" {
			fmt.Fprintf(out, " %s=%s", pairs[i], value)
		}
	}
	out.WriteByte('\n')
}
