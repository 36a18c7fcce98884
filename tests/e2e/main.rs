//! End-to-end tests: the real binary, real Lean and a real editor. One binary, to link once.

mod answers;
mod automation;
mod bad_input;
mod bench;
mod client;
mod doctor;
mod draft;
mod editor_runs;
mod editor_search;
mod editors;
mod formalize;
mod library;
mod mcp;
mod planner;
mod plugins;
mod processes;
mod projects;
mod repair;
mod runs;
mod scripted;
mod search;
mod shapes;
mod support;
