// Package dailybudget limits what all missions of a state directory or fleet spend in any 24 hours.
//
// # Terms
//
//   - The ledger is one document, which every coordinator changes by compare-and-swap. It has the cap, the charges and
//     the holds.
//   - A hold is the maximum cost of a model call. It is stored before the call's reservation is in its mission's log,
//     and is replaced by a charge after the call's settlement is. So whichever process dies, the ledger counts at least
//     what the provider bills.
//   - A charge is the cost of the calls that ended in one minute. It counts for 24 hours after the end of that minute.
//   - The count reads the charges and holds of the last 24 hours from the missions' logs. It runs when a cap is set, so
//     nothing is written to the ledger while there is none.
//
// A call starts only if it fits the cap beside all charges and holds. In any 24 hours, the call that starts last is
// therefore checked against all the others.
package dailybudget
