package main

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"epitaph/internal/message"
)

var matcher = func() language.Matcher {
	var tags []language.Tag
	for _, l := range message.Languages {
		tags = append(tags, language.Make(l.Tag()))
	}
	return language.NewMatcher(tags)
}()

// match gives English where nothing matches.
func match(wanted ...string) (message.Language, language.Confidence) {
	var tags []language.Tag
	for _, tag := range wanted {
		tags = append(tags, language.Make(tag))
	}
	_, index, confidence := matcher.Match(tags...)
	if confidence == language.No {
		return message.English, confidence
	}
	return message.Languages[index], confidence
}

// answer has the fields of a message.TagMatch. It is zero for a tag that matches nothing.
type answer struct {
	language message.Language
	rank     int
	settles  bool
}

func answerFor(tag string) answer {
	l, confidence := match(tag)
	if confidence == language.No {
		return answer{}
	}
	a := answer{language: l, rank: 2 * int(confidence)}
	// Of two that are equally sure, the matcher prefers a language itself to one whose speakers also read it.
	if base, _ := language.Make(tag).Base(); base.String() == l.Tag() {
		a.rank++
	}
	a.settles = !slices.ContainsFunc(message.Languages, func(other message.Language) bool {
		chosen, _ := match(tag, other.Tag())
		return chosen != l
	})
	return a
}

// tagsByAnswer covers each language that matches: alone, in each region, and in each script that it has in some region.
func tagsByAnswer() map[answer][]string {
	table := map[answer][]string{}
	for _, base := range language.Supported.BaseLanguages() {
		if answerFor(base.String()) == (answer{}) {
			continue
		}
		scripts := addRegions(table, base.String())
		for _, script := range scripts {
			// Browsers name the script only of a language that has several.
			if len(scripts) > 1 {
				addRegions(table, base.String()+"-"+script)
			}
		}
	}
	return table
}

// addRegions adds a tag, "tag-*" for its usual answer with a region, and the regions that differ. It returns the scripts that it met.
func addRegions(table map[answer][]string, tag string) (scripts []string) {
	byAnswer := map[answer][]string{}
	var usual answer
	for _, region := range language.Supported.Regions() {
		regional := tag + "-" + region.String()
		a := answerFor(regional)
		if byAnswer[a] = append(byAnswer[a], regional); len(byAnswer[a]) > len(byAnswer[usual]) {
			usual = a
		}
		if script, _ := language.Make(regional).Script(); !slices.Contains(scripts, script.String()) {
			scripts = append(scripts, script.String())
		}
	}
	byAnswer[usual] = []string{tag + "-*"}
	alone := answerFor(tag)
	table[alone] = append(table[alone], tag)
	for a, tags := range byAnswer {
		table[a] = append(table[a], tags...)
	}
	return scripts
}

// sampleLists returns lists that browsers send, each with the matcher's answer, for the page's test.
func sampleLists() ([]byte, error) {
	const lists = `zh-CN zh-Hans zh-SG zh-TW zh-Hant-HK de ug-CN fr,zh-CN,en fr,zh-TW en-US,zh-CN en-GB,zh-CN en-GB,zh-CN,en
		zh-SG,en zh-Hans-HK,en-US zh-TW,en-US zh-TW,zh,en-US,en is,zh-TW is,zh-SG`
	answers := map[string]string{}
	for list := range strings.FieldsSeq(lists) {
		l, _ := match(strings.Split(list, ",")...)
		answers[list] = l.Tag()
	}
	text, err := json.MarshalIndent(answers, "", "  ")
	return append(text, '\n'), err
}
