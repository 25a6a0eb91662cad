package retrace

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/message"
	"epitaph/internal/object/r8"
	"epitaph/internal/platform"
)

// lookUp asks a mapping for each of the program's frames, in the context of the one above.
func (p *program) lookUp(m *r8.Mapping) []r8.Result {
	results := make([]r8.Result, len(p.frames))
	for i, f := range p.frames {
		var context r8.Context
		if f.index == 0 && f.stack.Thrown != nil {
			context.Thrown = originalName(m, printed(f.stack.Thrown).Class, java.AsClass)
		} else if i > 0 && p.frames[i-1].stack == f.stack && p.frames[i-1].index == f.index-1 {
			context = results[i-1].Below
		}
		results[i] = m.Retrace(f.Call, context)
	}
	return results
}

// answer gives the program's frames and names the best answers that the scope allows.
func (p *program) answer(scope crash.Scope) {
	isCovered := scope.Covers(p.key, crash.MappingModule)
	lack, reason := p.lack()
	if !isCovered && (len(p.candidates) > 0 || p.crash.ReportedJava != nil) {
		p.choice, lack, reason = choice{}, crash.Missing, message.AnswerWithheld.Say()
		p.isWithheld = true
	}
	var results [][]r8.Result
	for _, m := range p.used {
		results = append(results, p.lookUp(m))
	}
	// A build that keeps the names of its files renumbers their lines all the same.
	isRenumbered := slices.ContainsFunc(p.frames, func(f frame) bool { return java.IsShortClass(f.Class) && f.HasSourceFile() })
	looksShrunk := p.looksShrunk()
	isListed := looksShrunk || len(p.candidates) > 0 || p.crash.ReportedJava != nil
	for i, f := range p.frames {
		f.answerAsLogged()
		if f.LooksShrunk() || isRenumbered || f.Line == java.NoLine && !f.IsNative() && looksShrunk {
			f.Status, f.Reason, f.Locations[0].File, f.Locations[0].Line = lack, reason, "", 0
		}
		if len(results) > 0 {
			p.answerFromMappings(f, results, i)
		}
		if isCovered {
			f.takeReported()
		}
		if scope.NamesOnly {
			f.keepNameOnly()
		}
		if isListed {
			f.Library = p.key
		}
	}
	if p.isMain {
		p.retraceText(isCovered)
	}
}

// lack says why frames that need a mapping have none.
func (p *program) lack() (crash.Status, message.Message) {
	if len(p.candidates) > 0 {
		return crash.Mismatch, message.JavaWrongMapping.With(p.args())
	}
	return crash.Missing, message.JavaNeedsMapping.With(p.args())
}

// answerAsSystem leaves a tombstone's frame to its module's file, which may be at hand.
func (f frame) answerAsSystem() {
	if f.Text != "" {
		f.answerAsLogged()
	}
	f.Owner = crash.System
}

func (f frame) answerAsLogged() {
	location := crash.Location{Function: f.Name(), Symbol: f.Name(), Offset: f.Logged().Offset, From: crash.FromLog}
	f.Answer = crash.Answer{Status: crash.NameOnly, Reason: f.whyNoLine(), Owner: platform.JavaCallOwner(f.Call)}
	if f.HasSourceFile() {
		location.File = f.File
	}
	if f.HasSourceFile() && f.Line > 0 {
		location.Line, f.Status, f.Reason = f.Line, crash.Resolved, message.Message{}
	}
	f.Locations = []crash.Location{location}
}

func (f frame) whyNoLine() message.Message {
	if f.IsNative() {
		return message.JavaNativeMethod.Say()
	}
	return message.JavaNoPosition.Say()
}

// answerFromMappings takes the results at an index, of which there are several if several mappings fit.
func (p *program) answerFromMappings(f frame, results [][]r8.Result, index int) {
	var readings [][]crash.Location
	for _, result := range results {
		for _, chain := range result[index].Readings {
			if !slices.ContainsFunc(readings, func(other []crash.Location) bool { return r8.SameChain(chain, other) }) {
				readings = append(readings, chain)
			}
		}
	}
	fit := results[0][index].Fit
	switch {
	case len(readings) == 0 && f.HasShortNames():
		f.Status, f.Reason = crash.Outside, message.JavaNotInMapping.Say()
		return
	case len(readings) == 0: // the shrinker did not change the class
		f.answerAsLogged()
		if f.Status != crash.Resolved && f.Line > 0 && f.LooksShrunk() {
			f.Reason = message.JavaNotInMapping.Say()
		}
		return
	}
	logged := f.Locations[0]
	logged.File, logged.Line = "", 0
	f.Answer = crash.Answer{Status: crash.Resolved, Match: p.match, Locations: readings[0], Owner: platform.JavaChainOwner(slices.Concat(readings...))}
	if len(p.used) == 1 {
		f.Answer.File = p.used[0].Name
	}
	switch {
	case len(readings) > 1:
		f.Status, f.Reason = crash.Ambiguous, message.JavaReadings.Counting(len(readings))
		f.Readings = slices.DeleteFunc(readings, func(chain []crash.Location) bool { return len(chain) == 0 })
		f.Locations = []crash.Location{sharedMethod(f.Readings, logged)}
		if len(p.used) > 1 {
			f.Reason = message.JavaSeveralMappings.With(p.args())
		}
	case len(readings[0]) == 0:
		f.Status, f.Reason, f.Owner = crash.Generated, message.JavaGenerated.Say(), crash.Runtime
	case fit == r8.LacksPosition && (p.used[0].IsR8 || !f.HasDexPC()), fit == r8.LacksMethod && java.IsShortName(f.Method):
		f.Status, f.Reason, f.Locations[0].Line = crash.Outside, message.JavaOutsideMapping.Say(), 0
	case strings.HasSuffix(f.LoggedName(), platform.DedupedMark):
		f.Status, f.Reason = crash.Ambiguous, message.JavaDeduped.Say()
	case f.Depth() == crash.TellsLine:
	case f.Line == java.NoLine && !f.HasDexPC():
		f.Status, f.Reason = crash.NameOnly, f.whyNoLine()
	default:
		f.Status, f.Reason = crash.NameOnly, message.JavaNoLine.Say()
	}
}

// sharedMethod returns the method that all readings are in, with no line, or else the log's.
func sharedMethod(readings [][]crash.Location, logged crash.Location) crash.Location {
	shared := readings[0][len(readings[0])-1]
	if slices.ContainsFunc(readings, func(chain []crash.Location) bool { return chain[len(chain)-1].Function != shared.Function }) {
		return logged
	}
	return crash.Location{Function: shared.Function, Symbol: shared.Symbol}
}

// takeReported takes an export's answer where that tells more than ours.
func (f frame) takeReported() {
	if f.Reported == nil {
		return
	}
	for _, given := range f.Reported.Answers {
		if given.Depth() <= f.Depth() && f.Match != "" || given.ByName {
			continue
		}
		f.Answer = crash.Answer{
			Status: crash.Resolved, Match: given.Match, Owner: given.Owner, File: given.Source,
			Locations: slices.Clone(given.Locations), Readings: given.Readings,
		}
		switch {
		case len(given.Readings) > 0:
			f.Status, f.Reason = crash.Ambiguous, message.JavaReadings.Counting(len(given.Readings))
		case given.Status == crash.Generated:
			f.Status, f.Reason = crash.Generated, message.JavaGenerated.Say()
		case f.Depth() < crash.TellsLine && f.Line == java.NoLine:
			f.Status, f.Reason = crash.NameOnly, f.whyNoLine()
		case f.Depth() < crash.TellsLine:
			f.Status, f.Reason = crash.NameOnly, message.ReportHasNames.With(message.Args{message.File: given.Source})
		}
	}
}

// keepNameOnly leaves the method that the frame is in, and no file, line or inlined call.
func (f frame) keepNameOnly() {
	outermost := func(chain []crash.Location) []crash.Location {
		last := chain[len(chain)-1]
		return []crash.Location{{Function: last.Function, Symbol: last.Symbol, From: last.From}}
	}
	var readings [][]crash.Location
	for _, chain := range f.Readings {
		if name := outermost(chain); !slices.ContainsFunc(readings, func(other []crash.Location) bool { return r8.SameChain(name, other) }) {
			readings = append(readings, name)
		}
	}
	if f.Readings = readings; len(readings) < 2 && f.Depth() > crash.TellsNothing {
		f.Locations, f.Readings, f.Status, f.Reason = outermost(f.Locations), nil, crash.NameOnly, message.AnswerNamesOnly.Say()
	}
}
