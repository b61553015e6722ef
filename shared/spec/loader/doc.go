// Package loader converts between mission files and the types of package spec.
//
// [Load] decodes YAML or JSON, and reports every error with its line. [ExpandForEach] then replaces for_each tasks by
// tasks for the matching files. [ParseEmitted] applies the same decoder to a task from a model. The struct tags of
// spec.Mission and spec.Task define the keys, their validation rules and the JSON Schema.
//
// Only [ReadFile] does I/O.
package loader
