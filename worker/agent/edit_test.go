package agent

import (
	"strings"
	"testing"
)

func TestEdit(t *testing.T) {
	const tabs = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n"
	for name, c := range map[string]struct {
		content, old, new string
		all               bool
		expected          string
	}{
		"exact":              {"a := 1\nb := 2", "= 2", "= 3", false, "a := 1\nb := 3"},
		"exact beats loose":  {"x  y\nx y\n", "x y", "z", false, "x  y\nz\n"},
		"all":                {"aaa a", "a", "ba", true, "bababa ba"},
		"CRLF":               {"a = 1\r\nb = 2\r\n", "1\nb", "1\nc\nd", false, "a = 1\r\nc\r\nd = 2\r\n"},
		"CRLF in new lines":  {"a\r\nb\r\n", "a", "a\nc", false, "a\r\nc\r\nb\r\n"},
		"CRLF and loose":     {"\ta\r\n\tb\r\n", "  a\n  b", "  a\n  c", false, "\ta\r\n\tc\r\n"},
		"mixed endings":      {"a\r\nb\r\nc\nd\r\n", "c\nd", "e", false, "a\r\nb\r\ne\r\n"},
		"spaces for tabs":    {tabs, "    if a {\n        b()\n    }", "    if a {\n        for {\n            b()\n        }\n    }", false, "func f() {\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
		"flattened":          {tabs, "if a {\nb()\n}\n}", "if a {\nb()\nc()\n}\n}", false, "func f() {\n\tif a {\n\t\tb()\n\t\tc()\n\t}\n}\n"},
		"dedented":           {"class A:\n    def f():\n        x\n", "def f():\n  x", "def f():\n  if y:\n    x\n\ndef g():\n  z", false, "class A:\n    def f():\n        if y:\n            x\n\n    def g():\n        z\n"},
		"shallower":          {tabs, "        b()", "        b()\n    } else {\n        c()", false, "func f() {\n\tif a {\n\t\tb()\n\t} else {\n\t\tc()\n\t}\n}\n"},
		"alignment is kept":  {"a   = 1\nbcd = 2", "\na = 1\nbcd = 2\n", "\na = 1\nbcd = 3\n", false, "a   = 1\nbcd = 3"},
		"loose deletion":     {"a\n\tb \nc\n", "  b\n", "", false, "a\nc\n"},
		"loose all":          {"\tx\n\t\tx\n", " x", " y", true, "\ty\n\t\ty\n"},
		"ambiguous":          {"x\ny\nx\n", "x", "z", false, "error: old_text matches at lines 1, 3;"},
		"overlapping":        {"}\n}\n}\n", "}\n}", "}", false, "error: old_text matches at lines 1, 2;"},
		"loosely ambiguous":  {"\tx\ny\n\t\tx\n", " x", " z", false, "error: old_text matches at lines 1, 3;"},
		"very ambiguous":     {strings.Repeat("x\n", 99), "x", "z", false, "error: old_text matches at lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and more;"},
		"words stay apart":   {"ab\n", "a b", "c", false, "error: old_text was not found"},
		"only whole lines":   {"xa  b\n", "a b", "c", false, "error: old_text was not found"},
		"only blank lines":   {"a\n\n", " \n", "c", false, "error: old_text was not found"},
		"empty":              {"a", "", "c", true, "error: old_text is empty"},
		"nothing to replace": {"a", "a", "a", false, "error: old_text and new_text are the same"},
	} {
		actual, _, err := applyEdit(c.content, editInput{OldText: c.old, NewText: c.new, ReplaceAll: c.all})
		if err != nil && strings.HasPrefix("error: "+err.Error(), c.expected) {
			continue
		}
		if actual != c.expected {
			t.Errorf("%s: got %q, %v; expected %q", name, actual, err, c.expected)
		}
	}
}

// For any whitespace, a successful edit changes only the non-whitespace characters that it names.
func FuzzEditPreservesOtherText(f *testing.F) {
	f.Add("a\n\t\tb\r\n c", "  b\nc\n\n", "\n d\n\t\te")
	f.Add("x\n", "\n x", "\t")
	f.Fuzz(func(t *testing.T, content, old, replacement string) {
		actual, _, err := applyEdit(content, editInput{OldText: old, NewText: replacement})
		count := func(text string) int {
			return len(text) - strings.Count(text, " ") - strings.Count(text, "\t") - strings.Count(text, "\r") - strings.Count(text, "\n")
		}
		plain := !strings.ContainsFunc(content+old+replacement, func(r rune) bool { return r > '~' || r == '\v' || r == '\f' })
		if err == nil && plain && count(actual) != count(content)-count(old)+count(replacement) {
			t.Errorf("got %q", actual)
		}
	})
}
