//! Owners, locks and special folders.

use std::path::PathBuf;
use std::{env, io};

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

/// Neovim follows the XDG rules on macOS too.
pub fn neovim_data_folder() -> Option<PathBuf> {
    let name = env::var("NVIM_APPNAME").unwrap_or("nvim".to_owned());
    let chosen = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(match cfg!(windows) {
        true => chosen.or_else(dirs::data_local_dir)?.join(name + "-data"),
        false => chosen.or(Some(dirs::home_dir()?.join(".local/share")))?.join(name),
    })
}
