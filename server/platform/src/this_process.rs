//! Amends' own signals, exit and priority.

use std::io;

/// Returns when the user or the system asks us to end.
pub async fn stop_signal() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            tokio::select! {
                _ = terminate.recv() => return,
                _ = tokio::signal::ctrl_c() => return,
            }
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

/// Ends the process without running the exit handlers of libraries that threads may still be using.
pub fn exit_now(status: i32) -> ! {
    let _ = io::Write::flush(&mut io::stdout());
    // SAFETY: a plain system call, which does not return.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::_exit(status)
    }
    #[cfg(not(target_os = "linux"))]
    std::process::exit(status)
}

/// Runs `work` on a thread of its own, since a thread cannot raise its priority again.
pub fn at_low_priority<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| {
        let thread = scope.spawn(|| {
            lower_priority();
            work()
        });
        thread.join()
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn lower_priority() {
    // SAFETY: a plain system call. On Linux it affects this thread and the programs that it starts.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 10)
    };
    // SAFETY: a plain system call, which affects only this thread.
    #[cfg(target_os = "macos")]
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0)
    };
}
