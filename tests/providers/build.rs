//! Cargo does not build a dependency's binaries, so the relay is compiled here for every user.

use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=relay/main.rs");
    let variable = |name| env::var(name).expect("Cargo sets this");
    let relay = Path::new(&variable("OUT_DIR")).join("relay.exe");
    let status = Command::new(variable("RUSTC"))
        .args(["--edition=2024", "-Cstrip=symbols", "relay/main.rs"])
        .args(["--target", &variable("TARGET"), "-o"])
        .arg(&relay)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "the relay did not compile");
    println!("cargo::rustc-env=RELAY={}", relay.display());
}
