//! End-to-end tests: the real binary, real Lean and a real editor. One binary, to link once.

mod answers;
mod bad_input;
mod client;
mod editors;
mod library;
mod processes;
mod projects;
mod search;
mod shapes;
mod support;
