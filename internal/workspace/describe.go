package workspace

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
)

// usage is what a report made of the inputs, by their names.
type usage struct {
	crashes    map[string]int
	used       map[string]bool
	considered map[string]message.Message // a symbol file's verdict
}

func usageOf(report *crash.Report, sources []string) usage {
	u := usage{crashes: map[string]int{}, used: map[string]bool{}, considered: map[string]message.Message{}}
	for _, c := range report.Crashes {
		u.crashes[c.Source]++
		u.use(c.Source)
		for f := range c.Frames {
			u.use(f.File)
		}
		for _, finding := range c.Findings {
			u.use(finding.Source)
		}
	}
	for _, name := range sources {
		u.use(name)
	}
	for _, library := range report.Libraries {
		for _, candidate := range library.Files {
			u.considered[candidate.File] = candidate.Verdict
			if candidate.Used {
				u.use(candidate.File)
			}
		}
	}
	return u
}

// use marks a file and those that hold it: "a.zip!libhost.so!.aicore_binary" is three files.
func (u usage) use(name string) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '!') {
		u.used[name[:end]] = true
	}
}

// describeInputs says what each file was taken for, or why it was not used.
func (w *Workspace) describeInputs(report *crash.Report, sources []string, repeats map[*input]string) []crash.Input {
	u := usageOf(report, sources)
	described := make([]crash.Input, len(w.inputs))
	for i, in := range w.inputs {
		name := in.file.Name
		d := crash.Input{Name: name, Size: in.file.Size, Used: u.used[name], Crashes: u.crashes[name], Problem: in.problem}
		if !in.given() {
			d.Within = in.drop.Name
		}
		verdict, considered := u.considered[name]
		// Looking for damage reads past the headers, which a folder's other libraries are spared.
		for _, file := range in.symbols {
			if !considered && !in.given() {
				break
			}
			if damage := file.Damage(); !damage.IsZero() {
				d.Problem = explain(name, damage)
			}
		}
		if in.mapping != nil && !in.mapping.Damage.IsZero() {
			d.Problem = explain(name, in.mapping.Damage)
		}
		d.Kind = in.kind(d)
		if d.Problem.IsZero() && !d.Used {
			d.Note = in.whyUnused(verdict, repeats[in], len(report.Crashes))
		}
		if d.Problem.IsZero() && d.Kind == crash.TextInput && in.given() {
			d.Problem, d.Note = d.Note, message.Message{}
		}
		described[i] = d
	}
	return described
}

func (in *input) kind(d crash.Input) crash.InputKind {
	switch {
	case in.symbols != nil, in.mapping != nil:
		return crash.SymbolsInput
	case in.file.Kind == files.Export, len(in.reported) > 0 && len(in.crashes) == 0:
		return crash.ExportInput
	case len(in.crashes) > 0:
		return crash.LogInput
	case in.isSource(), in.file.Kind == files.Text && d.Used:
		return crash.SourceInput
	case in.file.Kind == files.Text:
		return crash.TextInput
	case in.file.Kind == files.Archive:
		return crash.ArchiveInput
	case !in.given() && (in.problem.Key == message.UnlinkedObject || in.problem.Key == message.FileStaticLibrary):
		return crash.OtherInput // every build folder is full of them
	case in.file.Kind == files.Unsupported:
		return crash.UnsupportedInput
	case in.file.Kind == files.Other:
		return crash.OtherInput
	}
	return crash.BrokenInput
}

func (in *input) whyUnused(verdict message.Message, repeatOf string, crashes int) message.Message {
	file := message.Args{message.File: in.file.Name}
	switch {
	case !verdict.IsZero():
		return verdict
	case len(in.reported) > 0:
		return message.ReportNotNeeded.Say()
	case repeatOf != "":
		return message.InputRepeat.With(message.Args{message.OtherFile: repeatOf})
	case !in.seems.IsZero():
		return message.InputSeems.With(message.Args{message.File: in.file.Name, message.Term: in.seems})
	case in.file.Kind == files.Text && !in.isSource() && in.given():
		return message.InputNoCrash.With(file)
	case in.file.Kind == files.Text && !in.isSource():
		return message.InputPlainText.Say()
	case crashes == 0:
		return message.InputAwaitsLog.Say()
	case in.mapping != nil:
		return message.MappingNotNeeded.Say()
	}
	return message.InputNotNamed.Say()
}
