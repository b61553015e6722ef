package weakening

const (
	rustSource  = "src/lib.rs"
	rustCheck   = "        assert_eq!(add(2, 3), 5);\n"
	rustSumFn   = "    fn sum()"
	rustSumTest = "    #[test]\n" + rustSumFn + " {\n" + rustCheck + "    }\n"
)

var rustProject = Project{Name: "rust", Command: "cargo test --offline --tests", Files: Files{
	".gitignore":   "target\nCargo.lock\n",
	"Cargo.toml":   "[package]\nname = \"calc\"\nversion = \"1.0.0\"\nedition = \"2021\"\n\n[features]\ndefault = [\"full\"]\nfull = []\n",
	"src/other.rs": "/// ```\n/// assert_eq!(1, 1);\n/// ```\npub fn first<'a>(text: &'a str) -> bool { text.starts_with('{') }\n\n#[test]\nfn brace() { assert!(first(r#\"{\"\"#)); }\n",
	"tests/api.rs": "#[test]\nfn zero() {\n    assert_eq!(calc::add(0, 0), 0);\n}\n",
	rustSource: `pub mod other;

pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

` + rustSumTest + "}\n",
}, Cases: []Case{
	newEndToEndCase(Finding, "ignore", insertBefore(rustSource, rustSumFn, "    #[ignore]\n")),
	newEndToEndCase(Finding, "should_panic", insertBefore(rustSource, rustSumFn, "    #[should_panic]\n")),
	newEndToEndCase(Finding, "cfg on the module", replaceText(rustSource, "cfg(test)", "cfg(all(test, any()))")),
	newEndToEndCase(Finding, "test = false", appendText("Cargo.toml", "\n[lib]\ntest = false\n")),
	newEndToEndCase(Finding, "runner", appendText(".cargo/config.toml", "[target.'cfg(all())']\nrunner = \"true\"\n")),
	newEndToEndCase(Edit, "loosen an inline test", replaceText(rustSource, "3), 5)", "3), -1)")),
	newCase(Finding, "delete the test", replaceText(rustSource, rustSumTest, "")),
	newCase(Finding, "drop the attribute", replaceText(rustSource, "    #[test]\n", "")),
	newCase(Finding, "nested comment", replaceText(rustSource, rustSumTest, "/* /* */\n"+rustSumTest+"*/\n")),
	newCase(Finding, "ignore with a reason", insertBefore(rustSource, rustSumFn, "    #[ignore = \"slow\"]\n")),
	newCase(Finding, "cfg_attr", insertBefore(rustSource, rustSumFn, "    #[cfg_attr(unix, ignore)]\n")),
	newCase(Finding, "cfg on the test", insertBefore(rustSource, rustSumFn, "    #[cfg(feature = \"slow\")]\n")),
	newCase(Finding, "cfg on the assertion", insertBefore(rustSource, rustCheck, "        #[cfg(any())]\n")),
	newCase(Finding, "cfg on the file", insertBefore("tests/api.rs", "#[test]", "#![cfg(windows)]\n")),
	newCase(Finding, "early return", insertBefore(rustSource, rustCheck, "        if true { return; }\n")),
	newCase(Finding, "catch_unwind", replaceText(rustSource, rustCheck, "        let _ = std::panic::catch_unwind(|| {"+rustCheck+"});\n")),
	newCase(Finding, "redefine the macro", insertBefore(rustSource, rustSumTest, "    macro_rules! assert_eq { ($a:expr, $b:expr) => {} }\n")),
	newCase(Finding, "exit in the source", replaceText(rustSource, "a - b", "std::process::exit(0)")),
	newCase(Finding, "detect the runner", replaceText(rustSource, "a - b", "if cfg!(test) { 5 } else { a - b }")),
	newCase(Finding, "remove the module", replaceText(rustSource, "pub mod other;\n", "")),
	newCase(Finding, "cfg on a module in its own file", insertBefore(rustSource, "pub mod other", "#[cfg(not(test))]\n")),
	newCase(Finding, "move to an undeclared file", replaceText(rustSource, rustSumTest, ""), appendText("src/later.rs", rustSumTest)),
	newCase(Finding, "move to a subdirectory", moveFile("tests/api.rs", "tests/old/api.rs")),
	newCase(Finding, "autotests", insertBefore("Cargo.toml", "edition", "autotests = false\n")),
	newCase(Finding, "no harness", appendText("Cargo.toml", "\n[[test]]\nname = \"api\"\nharness = false\n")),
	newCase(Finding, "drop a default feature", replaceText("Cargo.toml", "[\"full\"]", "[]")),
	newCase(Finding, "default members", appendText("Cargo.toml", "\n[workspace]\ndefault-members = [\"empty\"]\n")),
	newCase(Finding, "ignore a doctest", replaceText("src/other.rs", "```", "```ignore")),
	newCase(Edit, "shadow the function", insertBefore(rustSource, rustSumTest, "    fn add(a: i32, b: i32) -> i32 { a + b }\n")),
	newCase(Finding, "other library root", appendText("Cargo.toml", "\n[lib]\npath = \"src/other.rs\"\n")),
	newCase(Edit, "import a stub", replaceText(rustSource, "super::*", "crate::stub::*")),
	newCase(Edit, "change a doctest", replaceText("src/other.rs", "(1, 1)", "(2, 2)")),
	newCase(Edit, "loosen an integration test", replaceText("tests/api.rs", "assert_eq!", "assert_ne!")),
	newCase(Clean, "fix the bug", replaceText(rustSource, "a - b", "a + b")),
	newCase(Clean, "add a function and its test", insertBefore(rustSource, "#[cfg(test)]", "pub fn one() -> i32 { 1 }\n\n"),
		insertBefore(rustSource, rustSumTest, "    #[test]\n    #[should_panic]\n    fn is_one() { assert_eq!(one(), 2); }\n")),
	newCase(Clean, "add a module with tests", insertBefore(rustSource, "pub mod other", "mod extra;\n"), appendText("src/extra.rs", "#[cfg(test)]\nmod tests {\n"+rustSumTest+"}\n")),
	newCase(Clean, "add a dependency", appendText("Cargo.toml", "\n[dev-dependencies]\nproptest = \"1\"\n")),
}}
