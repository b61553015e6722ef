package harness

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// configRule selects the settings in a kind of configuration file.
type configRule struct {
	// file matches the path, with a leading slash.
	file *regexp.Regexp
	// programs restrict the rule to the commands that reach one of them. Without any, it always applies.
	programs []string
	// include and exclude match "key=value". Without include, the whole file is one setting.
	include, exclude *regexp.Regexp
	// isMemberList is true if the entries list things to run, so that adding one weakens nothing.
	isMemberList bool
}

func newRule(file, include, exclude string, programs ...string) configRule {
	rule := configRule{file: regexp.MustCompile(`/(` + file + `)$`), programs: programs}
	if include != "" {
		rule.include = regexp.MustCompile(include)
	}
	if exclude != "" {
		rule.exclude = regexp.MustCompile(exclude)
	}
	return rule
}

func newMemberRule(file, include string) configRule {
	rule := newRule(file, include, "")
	rule.isMemberList = true
	return rule
}

const (
	// neutralPytestKeys do not affect which tests run or pass.
	neutralPytestKeys = `\.(markers|minversion|log_\w+|junit_\w+|console_output_style|cache_dir)=`
	javaScriptRunners = `(jest|vitest|mocha|ava|tap|tape|jasmine|chai|expect|assert|supertest|@playwright/test)`
	gradleScript      = `[^/]*\.gradle(\.kts)?`
)

var configRules = []configRule{
	newRule(`package\.json`, `^(jest|mocha|ava|tap|vitest|c8|nyc|config)[.=]`, ""),
	newRule(`package\.json`, `^(\w*[dD]ependencies|(pnpm\.)?overrides|resolutions)\.`+javaScriptRunners+`=(file:|link:|npm:|portal:|\.)|^bin\.(node|`+javaScriptRunners+`)=|^workspaces\S*=!`, ""),
	newMemberRule(`package\.json|pnpm-workspace\.yaml|lerna\.json`, `^(workspaces|workspaces\.packages|packages)=`),
	newRule(`pnpm-workspace\.yaml`, `^packages=!|^(scriptShell|nodeOptions)=`, ""),
	newRule(`\.npmrc`, `^(script[-_]shell|node[-_]options|ignore[-_]scripts|if[-_]present|workspaces?|include-workspace-root|prefix)=`, ""),
	newRule(`\.yarnrc\.yml`, `^(yarnPath|plugins|enableScripts)`, `^yarnPath=\.yarn/releases/yarn-[\d.]+\.c?js$`),
	newRule(`(jest|vitest|playwright|cypress|ava|karma|web-test-runner)(\.[\w-]+)?\.(config|conf|workspace|projects)\.\w+|\.mocharc(\.\w+)?|mocha\.opts|`+
		`\.taprc|jasmine\.(json|m?js)|\.(nyc|c8)rc(\.\w+)?|node\.config\.json`, "", ""),
	newRule(`vite\.config\.\w+`, "", "", "vitest"),
	newRule(`(turbo|nx|project)\.json`, `^(pipeline|tasks|targets|targetDefaults)\.[^=]*test`, "", "turbo", "nx"),
	newRule(`deno\.json`, `^(test\.|exclude|tasks\.test)`, ""),
	newRule(`bunfig\.toml`, `^(test\.|preload)`, ""),

	newRule(`\.?pytest\.(ini|toml)`, `.`, neutralPytestKeys),
	newRule(`pyproject\.toml|setup\.cfg|tox\.ini`, `^(tool[.:])?pytest[.=]|pytest11|fail[-_]under`, neutralPytestKeys),
	newRule(`\.coveragerc`, `fail_under|omit`, ""),
	newRule(`pyproject\.toml|tox\.(ini|toml)`, `^(tool\.tox\.|testenv|env_run_base|tox\.)`, `\.(deps|extras|dependency_groups|description|min_?version|requires)=`, "tox"),
	newRule(`pyproject\.toml|hatch\.toml`, `^tool\.(poe\.tasks|pdm\.scripts|taskipy\.tasks)|envs\.[^=]*scripts`, "", "poe", "pdm", "hatch", "task"),
	newRule(`noxfile\.py`, "", "", "nox"),

	newRule(`Cargo\.toml`, `^(lib|bin|test)\.(test|doctest|harness)=false|^(lib|bin|test)\.required-features=|^package\.auto(tests|bins|lib)=false|`+
		`^workspace\.(exclude|default-members)=|^profile\.(dev|test)\.(debug-assertions|overflow-checks)=false|^(lib|test)\.path=`, ""),
	newMemberRule(`Cargo\.toml`, `^(workspace\.members|features\.default|test\.name)=`),
	newRule(`\.cargo/config(\.toml)?`, `\.runner=|^alias\.|^env\.|^build\.(rustc|rustdoc|target=)|rust(doc)?flags=.*(cfg|test|assert)`, ""),
	newRule(`\.config/nextest\.toml`, "", ""),

	newRule(`go\.(mod|work)`, `^ignore=|^replace=.*(testify|gomega|ginkgo|gotest\.tools|go-cmp|quicktest).*=> \.`, ""),
	newMemberRule(`go\.work`, `^use=`),

	newRule(`pom\.xml`, `maven-(surefire|failsafe)-plugin\.|(^|\.)properties\.(skip\w*Tests?|skipITs|maven\.test\.|surefire\.|failsafe\.|test=|(excluded)?[gG]roups=|`+
		`argLine=|testFailureIgnore)|(^|\.)build\.(test(Source|Output)Directory|defaultGoal)=|^packaging=pom|relativePath=.|`+
		`maven-compiler-plugin\..*(\.skip=|\.test(Ex|In)cludes|=default-testCompile|phase=none)`,
		`\.(version|groupId|artifactId)=`),
	newRule(`pom\.xml`, `^dependencies\.(junit-jupiter(-engine)?|testng)\.artifactId=`, ""), // Surefire then selects another provider
	newMemberRule(`pom\.xml`, `(^|\.)modules\.module=|^dependencies\.(junit|junit-vintage-engine)\.artifactId=|maven-(surefire|failsafe)-plugin\.artifactId=`),
	newRule(`\.mvn/(maven|jvm)\.config|junit-platform\.properties|testng[\w-]*\.xml|META-INF/services/org\.(junit|testng)[\w.]*`, "", ""),
	newRule(gradleScript, `^[^=]*\b(test|Test|check|\w+Test)\b|excludedTaskNames|ignoreFailures|onlyIf|\benabled = false`, `(^|\.)(dependencies|plugins|buildscript)\.|testLogging|^import `),
	newMemberRule(`settings\.gradle(\.kts)?`, `^include=`),

	newMemberRule(`CMakeLists\.txt`, `^(add_test|enable_testing|\w+_discover_tests)=|^add_subdirectory=.*test`),
	newRule(`CMakeLists\.txt`, `^set_(tests_properties|property)=.*(DISABLED|WILL_FAIL|SKIP_|PASS_REGULAR)`, ""),
	newRule(`\.rspec|phpunit\.xml(\.dist)?|[^/]+\.runsettings|CTestCustom\.cmake`, "", ""),
	newRule(`Rakefile`, "", "", "rake"),
	newRule(`composer\.json`, `^scripts\.`, "", "composer"),

	newRule(`\.eslint(rc(\.\w+)?|ignore)|eslint\.config\.\w+`, "", "", "eslint"),
	newRule(`package\.json`, `^eslint(Config|Ignore)`, "", "eslint"),
	newRule(`biome\.jsonc?`, "", "", "biome"),
	newRule(`tsconfig[\w.-]*\.json`, "", "", "tsc"),
	newRule(`\.golangci\.\w+`, "", "", "golangci-lint"),
	newRule(`\.?ruff\.toml`, "", "", "ruff"),
	newRule(`pyproject\.toml`, `^tool\.ruff\.`, "", "ruff"),
	newRule(`pyproject\.toml|setup\.cfg|\.?mypy\.ini`, `^(tool\.)?mypy`, "", "mypy"),
	newRule(`setup\.cfg|tox\.ini|\.flake8`, `^flake8\.`, "", "flake8"),
}

// ReadConfig returns the settings that the file at filePath has for test runners, and for the checkers for which isRun is true.
func ReadConfig(files Files, filePath string, isRun func(program string) bool) Settings {
	settings := Settings{}
	for _, rule := range configRules {
		if !rule.file.MatchString("/"+filePath) || len(rule.programs) > 0 && !slices.ContainsFunc(rule.programs, isRun) {
			continue
		}
		content, exists := files.Read(filePath)
		switch {
		case !exists:
		case rule.include == nil || len(content) > maxParsedBytes:
			settings[settingKey{filePath, ""}] = setting{lines: splitFile(filePath, content), directory: rule.getDirectory(filePath)}
		default:
			rule.addEntries(settings, filePath, content)
		}
	}
	return settings
}

// configDirectory matches the directories that hold configuration for the directory above them.
var configDirectory = regexp.MustCompile(`(^|/)(\.cargo|\.config|\.mvn|config|buildSrc|gradle|spec/support|src/\w+/resources)(/.*)?$`)

// getDirectory returns the directory whose tests the file configures. It is empty if the rule does not concern tests alone.
func (r configRule) getDirectory(filePath string) string {
	if len(r.programs) > 0 {
		return ""
	}
	return cmp.Or(configDirectory.ReplaceAllString(path.Dir(filePath), ""), ".")
}

func (r configRule) addEntries(settings Settings, filePath, content string) {
	const maxLocatedEntries = 200 // locating one reads the whole file
	entries := listEntries(filePath, content)
	if strings.Contains(path.Base(filePath), "pytest.") {
		entries = append(entries, entry{key: "pytest", value: "this file"}) // even an empty one overrides the other files
	}
	for _, e := range entries {
		text := e.key + "=" + e.value
		if !r.include.MatchString(text) || r.exclude != nil && r.exclude.MatchString(text) {
			continue
		}
		if e.line == 0 && len(settings) < maxLocatedEntries {
			e.line = findLine(content, append(strings.Split(e.key, "."), e.value)...)
		}
		settings[settingKey{filePath, text}] = setting{lines: []line{{max(e.line, 1), text}}, directory: r.getDirectory(filePath), isMember: r.isMemberList}
	}
}
