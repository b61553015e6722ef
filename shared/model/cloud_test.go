package model

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/muster/muster/shared/job"
)

// isolateCloudCredentials leaves the SDKs only the variables that follow, as pairs of a name and a value. No SDK then
// reads the user's logins or queries a metadata server.
func isolateCloudCredentials(t *testing.T, namesAndValues ...string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"AWS_", "AZURE_", "GOOGLE_", "ANTHROPIC_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
	absentFile := filepath.Join(t.TempDir(), "absent")
	isolation := []string{
		"AWS_EC2_METADATA_DISABLED", "true", "AWS_CONFIG_FILE", absentFile, "AWS_SHARED_CREDENTIALS_FILE", absentFile,
		"GOOGLE_APPLICATION_CREDENTIALS", absentFile, "AZURE_TOKEN_CREDENTIALS", "AzureCLICredential", "HOME", t.TempDir(),
	}
	isolation = append(isolation, namesAndValues...)
	for i := 0; i < len(isolation); i += 2 {
		t.Setenv(isolation[i], isolation[i+1])
	}
}

func writeTestFile(t *testing.T, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// formatBedrockStream returns a reply in AWS's binary event stream format.
func formatBedrockStream(t *testing.T) fakeResponse {
	var body bytes.Buffer
	for _, event := range listMessagesEvents("", "") {
		message := eventstream.Message{Payload: []byte(`{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(event)) + `"}`)}
		message.Headers.Set(":message-type", eventstream.StringValue("event"))
		message.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		if err := eventstream.NewEncoder().Encode(&body, message); err != nil {
			t.Fatal(err)
		}
	}
	return fakeResponse{header: http.Header{"Content-Type": {"application/vnd.amazon.eventstream"}}, body: body.String()}
}

var bedrockVariables = []string{"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-1", anthropicKey}

// Sources: bedrock/bedrock.go of anthropic-sdk-go, and the Amazon Bedrock section of skills/claude-api/SKILL.md in
// github.com/anthropics/skills.
func TestContractBedrock(t *testing.T) {
	isolateCloudCredentials(t, "AWS_ACCESS_KEY_ID", "MADEUP", "AWS_SECRET_ACCESS_KEY", "made-up")
	for name, c := range map[string]struct {
		profile  string
		expected job.Nanodollars
	}{
		"auto": {"global.anthropic.claude-sonnet-5-6", 3_000_000},
		"anthropic/eu.anthropic.claude-sonnet-5-6": {"eu.anthropic.claude-sonnet-5-6", 3_300_000},
	} {
		p := newFakePlatform(t, respondToCalls(formatBedrockStream(t)), bedrockVariables...)
		reply := p.mustChat(name, newHelloRequest())
		request := p.getLastRequest()
		request.expectTarget(t, "https://bedrock-runtime.eu-west-1.amazonaws.com/model/"+c.profile+"/invoke-with-response-stream", "X-Api-Key", "")
		request.expectFields(t, "model", "", "max_tokens", "32000", "anthropic_version", `"2026-10-21"`)
		isSigned := strings.HasPrefix(request.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=MADEUP/")
		if !isSigned || reply.Text != "Hi" || p.spent.Money != c.expected {
			t.Errorf("%s: sent %v, got %q, and spent %+v", name, request.Header, reply.Text, p.spent)
		}
	}
}

func TestContractBedrockRelaysAnAgentProgramWithAnAPIKey(t *testing.T) {
	isolateCloudCredentials(t)
	p := newFakePlatform(t, respondToCalls(formatBedrockStream(t)),
		append([]string{"AWS_BEARER_TOKEN_BEDROCK=made-up-key", "ANTHROPIC_BEDROCK_BASE_URL=https://gateway.test/aws"}, bedrockVariables...)...)
	reply, err := p.postRelayed("/v1/messages", `{"model":"claude-haiku-5-5","max_tokens":100,"stream":true,"messages":[]}`)
	if err != nil || !strings.Contains(reply, "event: message_stop") {
		t.Fatalf("got %q, %v", reply, err)
	}
	p.getLastRequest().expectTarget(t, "https://gateway.test/aws/model/global.anthropic.claude-haiku-5-5/invoke-with-response-stream", "Authorization", madeUpBearer)
	p.getLastRequest().expectFields(t, "anthropic_version", `"bedrock-2023-05-31"`)
}

func TestContractBedrockErrorIsFatal(t *testing.T) {
	isolateCloudCredentials(t, "AWS_ACCESS_KEY_ID", "MADEUP", "AWS_SECRET_ACCESS_KEY", "made-up")
	p := newFakePlatform(t, respondToCalls(fakeResponse{status: 400, body: `{"message":"Invocation with on-demand throughput isn't supported."}`}), bedrockVariables...)
	_, err := p.tryChat("auto", newHelloRequest())
	expectFailure(t, err, job.CauseFatal, "on-demand throughput isn't supported")
}

var vertexVariables = []string{"CLAUDE_CODE_USE_VERTEX=1", "ANTHROPIC_VERTEX_PROJECT_ID=p"}

// Source: vertex/vertex.go of anthropic-sdk-go.
func TestContractVertex(t *testing.T) {
	const login = `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"https://oauth.test/token"}`
	isolateCloudCredentials(t, "GOOGLE_APPLICATION_CREDENTIALS", writeTestFile(t, "login.json", login))
	for _, c := range []struct {
		variable, prefix string
		expected         job.Nanodollars
	}{
		{"CLOUD_ML_REGION=", "https://aiplatform.googleapis.com/v1/projects/p/locations/global", 3_000_000},
		{"CLOUD_ML_REGION=us-east5", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5", 3_300_000},
		{"ANTHROPIC_VERTEX_BASE_URL=https://gateway.test/google/v1", "https://gateway.test/google/v1/projects/p/locations/global", 3_000_000},
	} {
		p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
			if r.URL.Path == "/token" {
				return fakeResponse{body: `{"access_token":"made-up-key","token_type":"Bearer","expires_in":3600}`}
			}
			return replyHi(r)
		}, append([]string{c.variable}, vertexVariables...)...)
		p.mustChat("auto", newHelloRequest())
		p.mustChat("auto", newHelloRequest())
		p.getLastRequest().expectTarget(t, c.prefix+"/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict", "Authorization", madeUpBearer)
		if len(p.requests) != 3 || p.spent.Money != 2*c.expected {
			t.Errorf("%s: sent %d requests and spent %+v, expected one token for both calls", c.variable, len(p.requests), p.spent)
		}
	}
}

// Source: WithTokenCredential in azure/azure.go of openai-go, which has the scope.
func TestContractAzureLogin(t *testing.T) {
	const script = `#!/bin/sh
case "$*" in *cognitiveservices.azure.com*) echo '{"accessToken":"made-up-key","expires_on":4102444800}';; *) exit 1;; esac
`
	isolateCloudCredentials(t, "PATH", filepath.Dir(writeTestFile(t, "az", script)))
	p := newFakePlatform(t, replyHi, "AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com")
	p.mustChat("auto", newHelloRequest())
	p.getLastRequest().expectTarget(t, "https://r.openai.azure.com/openai/v1/responses", "Authorization", madeUpBearer)
}

func TestMissingCloudCredentialsAreFatalAndCostNothing(t *testing.T) {
	isolateCloudCredentials(t, "PATH", t.TempDir())
	for expected, variables := range map[string][]string{
		"AWS_PROFILE": bedrockVariables, "GOOGLE_APPLICATION_CREDENTIALS": vertexVariables, "az login": {"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com"},
	} {
		p := newFakePlatform(t, replyHi, variables...)
		_, err := p.tryChat("auto", newHelloRequest())
		expectFailure(t, err, job.CauseFatal, expected)
		if len(p.requests) != 0 || p.unknownUsageCount != 0 {
			t.Errorf("%s: sent %d requests, and charged %d", expected, len(p.requests), p.unknownUsageCount)
		}
	}
}
