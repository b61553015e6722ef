package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestCheckFileReportsEachRule(t *testing.T) {
	for statement, expectedMessage := range map[string]string{
		"if err := f(); err != nil {}": "",
		"if err = f(); err != nil {}":  "side effect",
		"if f(); done {}":              "side effect",
		"switch count++; count {}":     "side effect",
		"a, b := f()":                  "",
		"a[i], a[j] = a[j], a[i]":      "",
		"a, b = 1, 2":                  "several values",
		"const a, b = 1, 2":            "several values",
		"outputFolder := 1":            "use directory",
		"library.Folder()":             "",
		"// runs out of patience":      "use timeout",
		`// matches "patience"`:        "",
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\nfunc _() {\n"+statement+"\n}", parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var actual string
		for _, v := range checkFile(file) {
			actual += v.message
		}
		if !strings.Contains(actual, expectedMessage) || (actual == "") != (expectedMessage == "") {
			t.Errorf("checkFile(%q) reported %q, expected %q", statement, actual, expectedMessage)
		}
	}
}
