// Package session connects a front end to Muster, and runs the roles that its missions need.
//
// A process works in one of two modes. Only this package and shared/bus distinguish them:
//
//   - Embedded: the NATS server runs in one of the processes that use the state directory. A session that sends a
//     control request starts a coordinator of its own, and one that runs a mission also starts a worker and a planner.
//   - Fleet: a hub (muster serve) or separate processes run the roles, and the session is only a client.
//
// The types:
//
//   - Manager holds the configuration of a process, opens sessions, and hosts coordinators on demand.
//   - Session is one connection. It embeds the typed client.
//   - Runner starts, resumes or attaches to a mission, and returns a Run, whose Wait method follows the mission until
//     it is quiescent. If the hub exits meanwhile, the session reconnects in embedded mode and takes the mission over.
//   - Supervisor runs missions in the background, for a long-lived front end.
//   - Launcher creates workers and planners, which the coordinator's packages must not import.
//
// For example, muster run calls Manager.Connect, Session.NewRunner, Runner.Start and Run.Wait.
//
// The package prints nothing. Notices go to Config.Notify, and progress to a View.
package session
