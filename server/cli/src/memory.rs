//! Keeps a process that runs for days as small as what it holds.

use std::time::Duration;

/// glibc's keeps each thread's peak, so a server would grow with every thread that has searched.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INTERVAL: Duration = Duration::from_secs(1);

/// Left alone, the allocator does this only while it is busy. We do it only when idle, since pages
/// that are soon needed again would slow an editor's requests.
pub async fn give_back() {
    let metrics = tokio::runtime::Handle::current().metrics();
    let worked = || -> Duration {
        (0..metrics.num_workers()).map(|worker| metrics.worker_total_busy_duration(worker)).sum()
    };
    loop {
        let before = worked();
        tokio::time::sleep(INTERVAL).await;
        if worked() - before < INTERVAL / 50 {
            mimalloc::collect(true);
        }
    }
}
