package monitor

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestEndpointRequiresTokenOnlyForData(t *testing.T) {
	const tokenVariable = "MUSTER_TEST_ENDPOINT_TOKEN"
	endpoint := Endpoint{
		TokenVariable: tokenVariable,
		Data:          http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		IsReady:       func() bool { return false },
	}
	for _, testCase := range []struct {
		token, path, authorization string
		expectedStatus             int
	}{
		{"", "/healthz", "", http.StatusOK},
		{"", "/readyz", "", http.StatusServiceUnavailable},
		{"", "/metrics", "Bearer ", http.StatusForbidden},
		{"secret", "/metrics", "Bearer other", http.StatusUnauthorized},
		{"secret", "/metrics", "Bearer secret", http.StatusOK},
	} {
		t.Setenv(tokenVariable, testCase.token)
		request := httptest.NewRequest(http.MethodGet, testCase.path, nil)
		request.Header.Set("Authorization", testCase.authorization)
		recorder := httptest.NewRecorder()
		endpoint.ServeHTTP(recorder, request)
		if recorder.Code != testCase.expectedStatus {
			t.Errorf("%+v: the status is %d", testCase, recorder.Code)
		}
	}
}
