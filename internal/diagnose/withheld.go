package diagnose

import (
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// KeepCause gives a crash that was explained within a scope the kind of cause that it has
// with none. It was the code or a report that showed it, so only its title is taken.
func KeepCause(c, whole *crash.Crash) {
	known, own := &whole.Findings[0], &c.Findings[0]
	if !known.IsSpecific() || known.Kind == own.Kind && (known.Title.Key == own.Title.Key || known.Title.IsQuotation()) {
		return
	}
	title := message.TitleOfKind(known.Kind)
	if !known.Title.IsQuotation() {
		title = known.Title.WithTermsOnly().Or(title)
	}
	if title.IsZero() {
		return
	}
	*own = crash.Finding{Kind: known.Kind, Title: title, Message: message.InOutline(title, blame.SpotOf(blame.Frame(c.CrashedStack())).Args())}
	if !known.Next.IsQuotation() {
		own.Next = known.Next.WithTermsOnly().With(message.Args{message.Module: known.Next.Arg(message.Module)})
	}
}
