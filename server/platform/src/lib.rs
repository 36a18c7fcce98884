//! All that differs between operating systems: process groups, the sandbox, memory figures.

mod files;
mod group;
mod memory;
mod sandbox;
mod this_process;

pub use files::{copy_ownership, lock_advisory, neovim_data_folder, private_folder};
pub use group::{Group, give_way, output, run, spawn};
pub use memory::{private_memory, total_memory};
pub use sandbox::Sandbox;
pub use this_process::{at_low_priority, exit_now, stop_signal};
