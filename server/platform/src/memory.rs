//! How much memory there is, and how much a process holds.

/// The bytes that process `id` holds and does not share. Mapped `.olean` files are shared.
#[cfg(target_os = "linux")]
pub fn private_memory(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The resident bytes of process `id`, which here include shared pages.
#[cfg(not(target_os = "linux"))]
pub fn private_memory(id: u32) -> Option<u64> {
    let id = sysinfo::Pid::from_u32(id);
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[id]), false);
    Some(system.process(id)?.memory())
}

/// The memory of this machine, or of its container.
pub fn total_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory))
}
