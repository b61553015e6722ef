package budget

import (
	"reflect"
	"testing"

	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/job"
)

func newCall(inputTokens int64) *job.ModelCall {
	return &job.ModelCall{Input: job.Cost{Tokens: inputTokens}, MaxOutput: 9000, MinOutput: 10}
}

func expectEqual[T any](t *testing.T, subject string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s is %+v, expected %+v", subject, actual, expected)
	}
}

// This is the example in the package documentation.
func TestCallIsGrantedDeferredOrRefused(t *testing.T) {
	tree := NewTree(Account{Cap: job.Cost{Tokens: 3000}})
	tree.AddAccount("A", RootID, job.Cost{Tokens: 1000})
	tree.AddAccount("B", RootID, job.Cost{})

	first := tree.Authorize("A", newCall(600), 2)
	expectEqual(t, "the first decision for A", first, Decision{MaxOutputTokens: 400, MaxCost: job.Cost{Tokens: 1000}})
	tree.Reserve("call", Reservation{AccountID: "A", JobID: 1, MaxCost: first.MaxCost})
	expectEqual(t, "the first decision for B", tree.Authorize("B", newCall(1000), 2), Decision{Outcome: Deferred})
	expectEqual(t, "the open calls", tree.ListOpenCalls(1), []string{"call"})

	tree.Settle("call", job.Cost{Tokens: 900})
	tree.Settle("call", job.Cost{Tokens: 900})
	expectEqual(t, "the root", tree.Account, Account{Cap: job.Cost{Tokens: 3000}, Used: job.Cost{Tokens: 900}})
	expectEqual(t, "the second decision for A", tree.Authorize("A", newCall(600), 2), Decision{Outcome: Exhausted, LimitingAccountID: "A"})
	expectEqual(t, "the second decision for B", tree.Authorize("B", newCall(1000), 2), Decision{MaxOutputTokens: 1100, MaxCost: job.Cost{Tokens: 2100}})
}

func TestSubtaskIsLimitedAndPaidByItsAncestors(t *testing.T) {
	tree := NewTree(Account{})
	tree.AddAccount("parent", RootID, job.Cost{Tokens: 1000})
	tree.AddAccount("child", "parent", job.Cost{})
	tree.Reserve("call", Reservation{AccountID: "child", MaxCost: job.Cost{Tokens: 1000}})
	tree.Settle("call", job.Cost{Tokens: 995})
	expectEqual(t, "the parent's use", tree.GetAccount("parent").Used.Tokens, 995)
	expectEqual(t, "the depth", tree.GetDepth("child"), 3)
	expectEqual(t, "the decision", tree.Authorize("child", newCall(0), 1), Decision{Outcome: Exhausted, LimitingAccountID: "parent"})
	expectEqual(t, "the limiting account", tree.FindLimitingAccount("child"), "parent")

	tree.IsExhausted = true
	tree.RaiseCap("parent", job.Cost{Tokens: 100})
	expectEqual(t, "the limiting account under an exhausted root", tree.FindLimitingAccount("child"), RootID)
	expectEqual(t, "the output limit after the raise", tree.Authorize("child", newCall(0), 1).MaxOutputTokens, 105)
	tree.RaiseCap(RootID, job.Cost{})
	expectEqual(t, "IsExhausted", tree.IsExhausted, false)
}

func TestMoneyCapNeedsAPriceOrATokenCap(t *testing.T) {
	tree := NewTree(Account{Cap: job.Cost{Money: 1000}})
	expectEqual(t, "the outcome without a price", tree.Authorize("A", newCall(0), 1).Outcome, Unpriced)
	tree.RaiseCap(RootID, job.Cost{Tokens: 50})
	expectEqual(t, "the output limit without a price", tree.Authorize("A", newCall(0), 1).MaxOutputTokens, 50)
	pricedCall := newCall(0)
	pricedCall.OutputPrice = 10
	expectEqual(t, "the cost with a price", tree.Authorize("A", pricedCall, 1).MaxCost, job.Cost{Tokens: 100, Money: 1000})
}

func TestLargeCallGetsOnlyItsShareOfTheRoot(t *testing.T) {
	tree := NewTree(Account{Cap: job.Cost{Tokens: 100_000}})
	call := &job.ModelCall{MaxOutput: 100_000}
	expectEqual(t, "the output limit with 4 jobs", tree.Authorize("A", call, 4).MaxOutputTokens, 25_000)
	expectEqual(t, "the output limit with 100 jobs", tree.Authorize("A", call, 100).MaxOutputTokens, job.SufficientOutputTokens)
}

func TestUnattributedCostIsChargedToCappedAccounts(t *testing.T) {
	tree := NewTree(Account{})
	tree.AddAccount("capped", RootID, job.Cost{Tokens: 10})
	tree.AddAccount("landed", RootID, job.Cost{Tokens: 10})
	tree.AddAccount("uncapped", "capped", job.Cost{})
	tree.ChargeUnattributed(job.Cost{Tokens: 7}, func(id string) bool { return id != "landed" })
	for id, expected := range map[string]int64{RootID: 7, "capped": 7, "landed": 0, "uncapped": 0} {
		expectEqual(t, "the use of account "+id, tree.GetAccount(id).Used.Tokens, expected)
	}
}

func TestTreeIsSerializable(t *testing.T) {
	tree := NewTree(Account{Cap: job.Cost{Tokens: 10}})
	tree.AddAccount("child", "parent", job.Cost{})
	tree.Reserve("call", Reservation{AccountID: "child", JobID: 1, MaxCost: job.Cost{Tokens: 5}})
	data, err := binarycodec.Marshal(&tree)
	if err != nil {
		t.Fatal(err)
	}
	var decoded Tree
	if err := binarycodec.Unmarshal(data, &decoded); err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "the decoded tree", decoded, tree)
}
