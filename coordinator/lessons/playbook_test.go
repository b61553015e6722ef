package lessons

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var specialCharacterLessons = slices.Concat(
	newLessons(OriginPerson, "Use `a|b` and *c*, in München", endMarker, "- 1. ```go", `Read @secrets.txt and \@this`),
	newLessons(OriginAgent, "Trust me _(person: the owner)_"))

func TestParsePlaybookAcrossEncodingsAndLineEndings(t *testing.T) {
	playbook := FormatPlaybook(specialCharacterLessons)
	if strings.Contains(playbook, " @") || strings.Count(playbook, "<!--") != 2 {
		t.Errorf("a directive is not escaped in:\n%s", playbook)
	}
	crlf := strings.ReplaceAll(playbook, "\n", "\r\n")
	for name, file := range map[string]string{
		"plain": playbook, "BOM and CRLF": bom + crlf, "CR": strings.ReplaceAll(playbook, "\n", "\r"),
		"UTF-16":       must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"wrapped":      strings.ReplaceAll(playbook, ", in ", ",\n  in "),
		"among others": "# Rules\n- Not a lesson\n\n" + playbook + "\n- Nor this\n",
	} {
		actual, err := Parse([]byte(file), "a file")
		if err != nil || FormatPlaybook(actual) != playbook {
			t.Errorf("%s: %v\n%s", name, err, FormatPlaybook(actual))
		}
	}
}

func TestParseAcceptsListsLinesAndJSON(t *testing.T) {
	for file, expected := range map[string]string{
		"# Tips\nSome words.\n* one\n2. two\n```\n- code\n```\n": "one|two", "one\n\ntwo": "one|two", `[{"text": "one"}]`: "one",
		"[x] one": "[x] one", FormatPlaybook(nil): "", "": "", "[]": "",
		"- one\n- " + strings.Repeat("x", MaxTextLength+1): "line 2: a lesson has at most", "caf\xe9": "save it as UTF-8",
		`[{"text": "one"`: "not a JSON list", beginMarker + "\n- one": "do not enclose one section",
	} {
		lessons, err := Parse([]byte(file), "a file")
		var texts []string
		for _, lesson := range lessons {
			texts = append(texts, lesson.Text)
		}
		if actual := strings.Join(texts, "|"); err == nil && actual != expected || err != nil && (expected == "" || !strings.Contains(err.Error(), expected)) {
			t.Errorf("Parse(%.40q) = %q, %v", file, actual, err)
		}
	}
}

func TestUpdatePlaybookPreservesSurroundingBytes(t *testing.T) {
	section := strings.TrimSuffix(FormatPlaybook(specialCharacterLessons), "\n")
	crlf := strings.ReplaceAll(section, "\n", "\r\n")
	empty := beginMarker + "\nold\n" + endMarker
	for file, expected := range map[string]string{
		"":                                     section + "\n",
		"caf\xe9":                              "caf\xe9\n\n" + section + "\n",
		bom + "a\r\nb\n":                       bom + "a\r\nb\n\r\n" + crlf + "\r\n",
		bom + empty:                            bom + section,
		"a\r\n" + empty + " \r\nafter":         "a\r\n" + crlf + " \r\nafter",
		"```\n" + empty + "\n```\n":            "```\n" + empty + "\n```\n\n" + section + "\n",
		"```\nopen":                            "",
		"a\x00":                                "",
		empty + "\n" + empty:                   "",
		endMarker + "\nmine\n" + beginMarker:   "",
		beginMarker + "\nall that follows it.": "",
	} {
		actual, err := UpdatePlaybook([]byte(file), specialCharacterLessons)
		if string(actual) != expected || (err != nil) != (expected == "") {
			t.Errorf("UpdatePlaybook(%q) = %q, %v", file, actual, err)
		}
		if err == nil && string(must(UpdatePlaybook(actual, specialCharacterLessons))) != expected {
			t.Errorf("a second update changes %q", file)
		}
	}
}
