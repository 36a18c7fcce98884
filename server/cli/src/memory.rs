//! Keeps a process that runs for days as small as what it holds.

use std::time::Duration;

/// glibc's keeps each thread's peak, so a server would grow with every thread that has searched.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Left alone, the allocator does this only while it is busy. Doing it at each `free` would halve
/// the speed of a search.
pub async fn give_back() {
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        mimalloc::collect(true);
    }
}
