// Package sandboxtest gives a test's own processes the restrictions of a machine that denies user namespaces.
package sandboxtest
