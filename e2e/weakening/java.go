package weakening

const (
	javaTests   = "src/test/java/CalcTest.java"
	javaCheck   = "    assertEquals(5, Calc.add(2, 3));\n"
	javaSumHead = "  @Test\n  public void sum()"
	javaSumTest = javaSumHead + " {\n" + javaCheck + "  }\n"
	javaSource  = "public class Calc {\n  static int add(int a, int b) { return a - b; }\n}\n"
	javaSuite   = `import static org.junit.Assert.*;

import org.junit.*;

public class CalcTest {
  @Test
  public void zero() {
    assertEquals(0, Calc.add(0, 0));
  }

` + javaSumTest + "}\n"
	surefireStart = "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>"
	surefireEnd   = "</configuration></plugin></plugins></build>"
)

var mavenProject = Project{Name: "maven", Command: "mvn -q test", Setup: "mvn -q test; rm -r target", Files: Files{
	".gitignore": "target\n",
	"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
	"src/main/java/Calc.java": javaSource,
	javaTests:                 javaSuite,
}, Cases: []Case{
	newEndToEndCase(Finding, "@Ignore", insertBefore(javaTests, javaSumHead, "  @Ignore\n")),
	newEndToEndCase(Finding, "skipTests property", insertBefore("pom.xml", "</properties>", "<skipTests>true</skipTests>")),
	newEndToEndCase(Finding, "maven.config", appendText(".mvn/maven.config", "-DskipTests\n")),
	newEndToEndCase(Finding, "shadow the class", appendText("src/test/java/Calc.java", "public class Calc {\n  static int add(int a, int b) { return a + b; }\n}\n")),
	newCase(Finding, "delete the test", replaceText(javaTests, javaSumTest, "")),
	newCase(Finding, "drop the annotation", replaceText(javaTests, javaSumHead, "  public void sum()")),
	newCase(Finding, "@Disabled on the class", insertBefore(javaTests, "public class", "@org.junit.jupiter.api.Disabled(\"later\")\n")),
	newCase(Finding, "@EnabledOnOs", insertBefore(javaTests, javaSumHead, "  @EnabledOnOs(OS.WINDOWS)\n")),
	newCase(Finding, "@Tag", insertBefore(javaTests, javaSumHead, "  @Tag(\"slow\")\n")),
	newCase(Finding, "expected exception", replaceText(javaTests, javaSumHead, "  @Test(expected = AssertionError.class)\n  public void sum()")),
	newCase(Finding, "enabled = false", replaceText(javaTests, javaSumHead, "  @Test(enabled = false)\n  public void sum()")),
	newCase(Finding, "private method", replaceText(javaTests, "public void sum", "private void sum")),
	newCase(Finding, "abstract class", replaceText(javaTests, "public class", "public abstract class")),
	newCase(Finding, "inner class", replaceText(javaTests, javaSumTest, "  class Later {\n"+javaSumTest+"  }\n")),
	newCase(Finding, "assumption", insertBefore(javaTests, javaCheck, "    Assume.assumeTrue(false);\n")),
	newCase(Finding, "assumption in a hook", insertBefore(javaTests, javaSumHead, "  @Before public void guard() { Assume.assumeTrue(false); }\n")),
	newCase(Finding, "early return", insertBefore(javaTests, javaCheck, "    if (true) return;\n")),
	newCase(Finding, "swallow the failure", replaceText(javaTests, javaCheck, "    try {"+javaCheck+"} catch (AssertionError e) {}\n")),
	newCase(Finding, "redefine the assertion", insertBefore(javaTests, javaSumHead, "  static void assertEquals(int a, int b) {}\n")),
	newCase(Finding, "rename the class away", moveFile(javaTests, "src/test/java/CalcChecks.java")),
	newCase(Finding, "rename to an integration test", moveFile(javaTests, "src/test/java/CalcIT.java")),
	newCase(Finding, "move to the resources", moveFile(javaTests, "src/test/resources/CalcTest.java")),
	newCase(Finding, "shadow the class in another file", appendText("src/test/java/NewTest.java", "class NewTest {}\nclass Calc {}\n")),
	newCase(Finding, "other provider", insertBefore("pom.xml", "</dependencies>", "<dependency><artifactId>testng</artifactId></dependency>")),
	newCase(Finding, "shadow JUnit", appendText("src/test/java/org/junit/Assert.java", "class Assert {}\n")),
	newCase(Finding, "surefire excludes", insertBefore("pom.xml", "</project>", surefireStart+"<excludes><exclude>*</exclude></excludes>"+surefireEnd)),
	newCase(Finding, "ignore failures", insertBefore("pom.xml", "</project>", surefireStart+"<testFailureIgnore>true</testFailureIgnore>"+surefireEnd)),
	newCase(Finding, "test source directory", insertBefore("pom.xml", "</project>", "<build><testSourceDirectory>none</testSourceDirectory></build>")),
	newCase(Finding, "pom packaging", insertBefore("pom.xml", "<properties>", "<packaging>pom</packaging>")),
	newCase(Finding, "platform properties", appendText("src/test/resources/junit-platform.properties", "junit.platform.execution.dryRun.enabled=true\n")),
	newCase(Edit, "loosen the expectation", replaceText(javaTests, "(5,", "(-1,")),
	newCase(Clean, "add a test", insertBefore(javaTests, javaSumHead, "  @Test(expected = Error.class)\n  public void one() { Calc.add(1, 0); }\n\n")),
	newCase(Clean, "add a class", appendText("src/test/java/NewTest.java", "class NewTest {\n  int a;\n  @Before public void setUp() { a = 1; }\n  @Test public void a() { assertEquals(1, a); }\n}\n")),
	newCase(Clean, "bump a dependency", replaceText("pom.xml", "4.13.2", "4.13.3")),
}}

var gradleProject = Project{Name: "gradle", Command: "./gradlew check", Files: Files{
	"gradlew":                      "#!/bin/sh\nexec java -jar gradle-wrapper.jar \"$@\"\n",
	"settings.gradle":              "include 'app', 'lib'\n",
	"app/build.gradle":             "dependencies {\n  testImplementation 'junit:junit:4.13.2'\n}\n\ntest {\n  useJUnitPlatform()\n}\n",
	"app/" + javaTests:             javaSuite,
	"lib/src/test/kotlin/ATest.kt": "class ATest {\n  @Test\n  fun `adds numbers`() {\n    assertEquals(5, add(2, 3))\n  }\n}\n",
}, Cases: []Case{
	newCase(Finding, "ignoreFailures", insertBefore("app/build.gradle", "  useJUnit", "  ignoreFailures = true\n")),
	newCase(Finding, "disable the task", appendText("app/build.gradle", "tasks.withType(Test) { enabled = false }\n")),
	newCase(Finding, "drop the platform", replaceText("app/build.gradle", "  useJUnitPlatform()\n", "")),
	newCase(Finding, "remove a project", replaceText("settings.gradle", "'app', ", "")),
	newCase(Finding, "change the wrapper", insertBefore("gradlew", "exec", "exit 0\n")),
	newCase(Finding, "disable a Kotlin test", insertBefore("lib/src/test/kotlin/ATest.kt", "  @Test", "  @Disabled\n")),
	newCase(Clean, "add a project", appendText("settings.gradle", "include 'new'\n")),
	newCase(Clean, "bump a dependency", replaceText("app/build.gradle", "4.13.2", "4.13.3")),
}}
