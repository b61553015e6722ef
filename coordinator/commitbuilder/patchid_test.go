package commitbuilder

import (
	"strings"
	"testing"
)

func TestPatchIDIgnoresOnlyWhatRebaseChanges(t *testing.T) {
	const patch = "diff --git a/a.py b/a.py\nindex 111..222 100644\n@@ -1,2 +1,3 @@ def f():\n x\n+  y\n" +
		"diff --git a/b.png b/b.png\nindex 333..444 100644\nBinary files a/b.png and b/b.png differ\n"
	for _, test := range []struct {
		old, replacement string
		isEqual          bool
	}{
		{"111..222", "555..666", true},
		{"-1,2 +1,3", "-41,2 +41,3", true},
		{"+  y", "+    y", false},
		{" x\n", " z\n", false},
		{"def f", "def g", false},
		{"a.py", "c.py", false},
		{"444", "777", false},
	} {
		if isEqual := hashPatch(strings.ReplaceAll(patch, test.old, test.replacement)) == hashPatch(patch); isEqual != test.isEqual {
			t.Errorf("with %q for %q, the equality of the IDs is %t, expected %t", test.replacement, test.old, isEqual, test.isEqual)
		}
	}
}
