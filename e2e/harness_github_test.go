package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	githubToken = "made-up-github-token"
	// githubMaxPageSize limits each page, whatever per_page is.
	githubMaxPageSize = 2
)

type githubObject = map[string]any

// githubServer fakes GitHub's API for one repository of the owner acme, backed by a local bare repository.
type githubServer struct {
	t            *testing.T
	url          string
	name         string
	bareRepoPath string
	mux          *http.ServeMux

	mu           sync.Mutex
	pullRequests []githubObject
	// lists stores comments and reviews by their path under the repository, and checks by "KIND COMMIT".
	lists       map[string][]githubObject
	permissions map[string]string
	// faults handle the next requests instead of the server.
	faults []func(w http.ResponseWriter, r *http.Request, server http.Handler) (used bool)
	// rateLimitEnd is the end of a rate limit.
	rateLimitEnd                time.Time
	pollCount, notModifiedCount int
}

// newGitHubServer adds a remote origin that protects main, and rejects force pushes and deletions.
func newGitHubServer(h *testHarness) *githubServer {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	h.t.Cleanup(server.Close)
	h.env = append(h.env, "GITHUB_API_URL="+server.URL+"/api/v3", "GH_TOKEN="+githubToken)
	return (&githubServer{url: server.URL, mux: mux}).registerRepo(h, "repo", "widget", "/")
}

// addSiblingRepo hosts the repository in the sibling directory name on the same server.
func (g *githubServer) addSiblingRepo(h *testHarness, name string) *githubServer {
	return g.registerRepo(h, name, name, "/api/v3/repos/acme/"+name, "/api/v3/repos/acme/"+name+"/")
}

func (g *githubServer) registerRepo(h *testHarness, directory, name string, patterns ...string) *githubServer {
	g = &githubServer{
		t: h.t, url: g.url, mux: g.mux, name: name, bareRepoPath: filepath.Join(h.dir, "acme", name+".git"),
		lists: map[string][]githubObject{}, permissions: map[string]string{},
	}
	h.runShell(fmt.Sprintf(`cd ../%s && git init -q --bare %s && git remote add origin %[2]s && git push -q -u origin main &&
cd %[2]s && git config receive.denyNonFastForwards true && git config receive.denyDeletes true &&
printf '#!/bin/sh\ntest $1 != refs/heads/main' > hooks/update && chmod +x hooks/update`, directory, g.bareRepoPath))
	routes := g.newRouter()
	serve := func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if time.Now().Before(g.rateLimitEnd) {
			g.t.Errorf("%s was requested during a rate limit", r.URL)
		}
		switch {
		case r.Header.Get("Authorization") != "Bearer "+githubToken:
			writeGitHubResponse(w, http.StatusUnauthorized, githubObject{"message": "Bad credentials"})
		case len(g.faults) > 0 && g.faults[0](w, r, routes):
			g.faults = g.faults[1:]
		default:
			routes.ServeHTTP(w, r)
		}
	}
	for _, pattern := range patterns {
		g.mux.HandleFunc(pattern, serve)
	}
	return g
}

func writeGitHubResponse(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (g *githubServer) newRouter() http.Handler {
	mux := http.NewServeMux()
	repo := "/api/v3/repos/acme/" + g.name
	get := func(path string, read func(http.ResponseWriter, *http.Request) any) {
		mux.HandleFunc("GET "+repo+path, func(w http.ResponseWriter, r *http.Request) {
			body := read(w, r)
			encoded, _ := json.Marshal(body)
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(encoded))
			w.Header().Set("ETag", etag)
			if r.Header.Get("If-None-Match") == etag {
				g.notModifiedCount++
				w.WriteHeader(http.StatusNotModified)
			} else {
				writeGitHubResponse(w, http.StatusOK, body)
			}
		})
	}
	get("", func(http.ResponseWriter, *http.Request) any {
		return githubObject{"name": g.name, "owner": githubObject{"login": "acme"}, "default_branch": "main"}
	})
	get("/pulls", func(w http.ResponseWriter, r *http.Request) any {
		return g.paginate(w, r, slices.DeleteFunc(g.listPullRequests(), func(p githubObject) bool { return "acme:"+getPullRequestRef(p, "head") != r.FormValue("head") }))
	})
	get("/pulls/1", func(http.ResponseWriter, *http.Request) any {
		g.pollCount++
		return g.listPullRequests()[0]
	})
	for _, path := range []string{"/pulls/1/comments", "/pulls/1/reviews", "/issues/1/comments"} {
		get(path, func(w http.ResponseWriter, r *http.Request) any { return g.paginate(w, r, g.lists[path]) })
	}
	for path, key := range map[string]string{"check-runs": "check_runs", "status": "statuses"} {
		get("/commits/{sha}/"+path, func(w http.ResponseWriter, r *http.Request) any {
			list := slices.Concat(g.lists[key+" "+r.PathValue("sha")], g.lists[key+" *"])
			return githubObject{"total_count": len(list), key: g.paginate(w, r, list)}
		})
	}
	get("/collaborators/{login}/permission", func(_ http.ResponseWriter, r *http.Request) any {
		return githubObject{"permission": g.permissions[r.PathValue("login")]}
	})
	logs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			g.t.Error("the log download server received the token")
		}
		fmt.Fprint(w, "\x1b[31mthe log says: widget.go:7 is wrong\x1b[0m\n##[error]Process completed with exit code 1.\nPost job cleanup.\n")
	}))
	g.t.Cleanup(logs.Close)
	mux.Handle("GET "+repo+"/actions/jobs/{id}/logs", http.RedirectHandler(logs.URL, http.StatusFound))
	mux.HandleFunc("POST "+repo+"/pulls", g.createPullRequest)
	mux.HandleFunc("PATCH "+repo+"/pulls/1", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(&g.pullRequests[0])
		writeGitHubResponse(w, http.StatusOK, g.listPullRequests()[0])
	})
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Query string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		g.pullRequests[0]["draft"] = strings.Contains(request.Query, "convertPullRequestToDraft")
		writeGitHubResponse(w, http.StatusOK, githubObject{"data": githubObject{}})
	})
	return mux
}

func getPullRequestRef(pull githubObject, side string) string {
	return pull[side].(githubObject)["ref"].(string)
}

func (g *githubServer) getBranchHead(branch string) string {
	out, _ := exec.Command("git", "--git-dir", g.bareRepoPath, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(out))
}

func (g *githubServer) listPullRequests() []githubObject {
	for _, p := range g.pullRequests {
		if p["state"] == "open" {
			p["head"].(githubObject)["sha"] = g.getBranchHead(getPullRequestRef(p, "head"))
		}
	}
	return slices.Clone(g.pullRequests)
}

func (g *githubServer) createPullRequest(w http.ResponseWriter, r *http.Request) {
	var p githubObject
	_ = json.NewDecoder(r.Body).Decode(&p)
	head := p["head"].(string)
	base := p["base"].(string)
	if g.getBranchHead(head) == "" || g.getBranchHead(base) == "" || slices.ContainsFunc(g.pullRequests, func(other githubObject) bool {
		return other["state"] == "open" && getPullRequestRef(other, "head") == head && getPullRequestRef(other, "base") == base
	}) {
		writeGitHubResponse(w, http.StatusUnprocessableEntity, githubObject{"message": "Validation Failed", "errors": []githubObject{{"resource": "PullRequest", "code": "custom"}}})
		return
	}
	number := len(g.pullRequests) + 1
	p["number"] = number
	p["state"] = "open"
	p["node_id"] = "PR_1"
	p["html_url"] = fmt.Sprint(g.url, "/acme/", g.name, "/pull/", number)
	p["head"] = githubObject{"ref": head}
	p["base"] = githubObject{"ref": base}
	g.pullRequests = append(g.pullRequests, p)
	writeGitHubResponse(w, http.StatusCreated, g.listPullRequests()[number-1])
}

func (g *githubServer) paginate(w http.ResponseWriter, r *http.Request, list []githubObject) []githubObject {
	page, _ := strconv.Atoi(r.FormValue("page"))
	page = max(page, 1)
	if page*githubMaxPageSize < len(list) {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, g.url, r.URL.Path, query.Encode()))
	}
	return append([]githubObject{}, list[min((page-1)*githubMaxPageSize, len(list)):min(page*githubMaxPageSize, len(list))]...)
}

// withLock calls do with the server's mutex held.
func (g *githubServer) withLock(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

// getSinglePullRequest expects exactly one pull request, and returns a one-line summary and its body.
func (g *githubServer) getSinglePullRequest() (summary, body string) {
	g.t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.pullRequests) != 1 {
		g.t.Fatalf("%d pull requests exist, expected 1", len(g.pullRequests))
	}
	p := g.pullRequests[0]
	return fmt.Sprintf("%s into %s, draft %v", p["title"], getPullRequestRef(p, "base"), p["draft"]), p["body"].(string)
}

// waitForPolls waits for two more polls of the pull request, which guarantees one complete poll.
func (g *githubServer) waitForPolls() {
	g.t.Helper()
	var expected int
	g.withLock(func() { expected = g.pollCount + 2 })
	requireNoError(g.t, waitUntil(func() (err error) {
		g.withLock(func() {
			if g.pollCount < expected {
				err = fmt.Errorf("%d polls, expected %d", g.pollCount, expected)
			}
		})
		return err
	}))
}

// injectRateLimit rejects the next request, with the primary rate limit or a secondary one.
func (g *githubServer) injectRateLimit(primary bool) {
	g.faults = append(g.faults, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		g.rateLimitEnd = time.Now().Add(time.Second)
		if primary {
			g.rateLimitEnd = g.rateLimitEnd.Truncate(time.Second)
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(g.rateLimitEnd.Unix()))
		} else {
			w.Header().Set("Retry-After", "1")
		}
		writeGitHubResponse(w, http.StatusForbidden, githubObject{"message": "API rate limit exceeded"})
		return true
	})
}

// injectLostResponse applies the next POST, and responds to it with status 502.
func (g *githubServer) injectLostResponse() {
	g.faults = append(g.faults, func(w http.ResponseWriter, r *http.Request, server http.Handler) bool {
		if r.Method == http.MethodPost {
			server.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		}
		return r.Method == http.MethodPost
	})
}

func (g *githubServer) addComment(path string, id int, login, text string, extraFields githubObject) {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	}
	comment := githubObject{"id": id, "body": text, "user": githubObject{"login": login, "type": kind}, "author_association": "MEMBER"}
	maps.Copy(comment, extraFields)
	g.lists[path] = append(g.lists[path], comment)
}
