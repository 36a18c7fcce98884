//! Owners, locks and private folders.

use std::io;

/// Gives `file` the mode and, where we may, the owner of the file that it will replace.
pub fn copy_ownership(from: &std::fs::Metadata, file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away; anyone can keep a group that they are in.
        let _ = fchown(file, Some(from.uid()), None);
        let _ = fchown(file, None, Some(from.gid()));
    }
    file.set_permissions(from.permissions())
}

/// Locks `file` against other processes of ours. On Windows a lock would bar readers too.
pub fn lock_advisory(file: &std::fs::File) -> io::Result<()> {
    if cfg!(unix) { file.lock() } else { Ok(()) }
}

/// A temporary folder that only this user can enter.
pub fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("amends-").tempdir()
}
