package budget

import (
	"iter"
	"slices"

	"github.com/muster/muster/shared/job"
)

// RootID identifies the mission's account.
const RootID = ""

// Account is one node of the tree. A zero part of Cap sets no limit.
type Account struct {
	Cap, Used, Reserved job.Cost
	// UnpricedTokens is the token cap for a model with no known price, if Cap.Tokens is zero.
	UnpricedTokens int64

	parentID string
}

// Reservation is held by a call that has not been settled.
type Reservation struct {
	AccountID       string
	JobID           job.ID
	MaxCost         job.Cost
	MaxOutputTokens int64
}

// Tree holds the accounts of one mission. It is plain data, without shared pointers.
type Tree struct {
	// Account is the root.
	Account
	// IsExhausted is true from when a call did not fit the root's cap until that cap is raised.
	IsExhausted bool

	// accounts omits the children of the root that have no cap and have made no call.
	accounts     map[string]*Account
	reservations map[string]Reservation
}

// NewTree returns a tree that has only its root.
func NewTree(root Account) Tree {
	return Tree{Account: root, accounts: map[string]*Account{}, reservations: map[string]Reservation{}}
}

// AddAccount adds the account id as a child of parentID.
func (t *Tree) AddAccount(id, parentID string, limit job.Cost) {
	if account := (Account{Cap: limit, parentID: parentID}); account != (Account{}) {
		t.accounts[id] = new(account)
	}
}

// GetAccount returns a copy of an account.
func (t *Tree) GetAccount(id string) Account {
	if id == RootID {
		return t.Account
	}
	if account := t.accounts[id]; account != nil {
		return *account
	}
	return Account{}
}

// getMutableAccount returns the stored account, which it creates if it was omitted.
func (t *Tree) getMutableAccount(id string) *Account {
	if id == RootID {
		return &t.Account
	}
	if t.accounts[id] == nil {
		t.accounts[id] = &Account{}
	}
	return t.accounts[id]
}

// walkToRoot yields id and the IDs of its ancestors, ending with RootID.
func (t *Tree) walkToRoot(id string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(id) && id != RootID {
			id = t.GetAccount(id).parentID
		}
	}
}

// GetDepth returns the number of accounts from the root to id, counting both.
func (t *Tree) GetDepth(id string) int { return len(slices.Collect(t.walkToRoot(id))) }

// FindLimitingAccount returns the account whose cap must be raised before id can continue.
func (t *Tree) FindLimitingAccount(id string) string {
	if t.IsExhausted {
		return RootID
	}
	for ancestorID := range t.walkToRoot(id) {
		if t.GetAccount(ancestorID).Cap != (job.Cost{}) {
			return ancestorID
		}
	}
	return RootID
}

// Reserve records the reservation of a call that Authorize has granted.
func (t *Tree) Reserve(callID string, reservation Reservation) {
	t.reservations[callID] = reservation
	for id := range t.walkToRoot(reservation.AccountID) {
		account := t.getMutableAccount(id)
		account.Reserved = account.Reserved.Add(reservation.MaxCost)
	}
}

// Settle replaces the reservation of a call with its cost. It has no effect if the call has no reservation.
func (t *Tree) Settle(callID string, cost job.Cost) {
	reservation, found := t.reservations[callID]
	if !found {
		return
	}
	delete(t.reservations, callID)
	for id := range t.walkToRoot(reservation.AccountID) {
		account := t.getMutableAccount(id)
		account.Reserved = account.Reserved.Sub(reservation.MaxCost)
		account.Used = account.Used.Add(cost)
	}
}

// FindReservation returns the reservation of a call, unless the call is unknown or settled.
func (t *Tree) FindReservation(callID string) (Reservation, bool) {
	reservation, found := t.reservations[callID]
	return reservation, found
}

// ReservationCount returns the number of calls that have not been settled.
func (t *Tree) ReservationCount() int { return len(t.reservations) }

// ListOpenCalls returns the sorted IDs of a job's calls that have not been settled.
func (t *Tree) ListOpenCalls(jobID job.ID) []string {
	var callIDs []string
	for callID, reservation := range t.reservations {
		if reservation.JobID == jobID {
			callIDs = append(callIDs, callID)
		}
	}
	slices.Sort(callIDs)
	return callIDs
}

// RaiseCap adds amount to the cap of an account. If Cap.Tokens is zero, the tokens are added to UnpricedTokens.
func (t *Tree) RaiseCap(id string, amount job.Cost) {
	if id == RootID {
		t.IsExhausted = false
	}
	account := t.getMutableAccount(id)
	account.Cap.Money += amount.Money
	if account.Cap.Tokens > 0 {
		account.Cap.Tokens += amount.Tokens
	} else {
		account.UnpricedTokens += amount.Tokens
	}
}

// ChargeUnattributed charges a cost whose calls are unknown to the root, and to every account with a cap
// for which mayHaveSpent returns true.
func (t *Tree) ChargeUnattributed(cost job.Cost, mayHaveSpent func(accountID string) bool) {
	t.Used = t.Used.Add(cost)
	for id, account := range t.accounts {
		if account.Cap != (job.Cost{}) && mayHaveSpent(id) {
			account.Used = account.Used.Add(cost)
		}
	}
}
