//! Installs the Neovim plugin from inside the binary, so that the two always match.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

static PLUGIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../editors/nvim");
/// Holds the path of the binary. It also marks the folder as one that we may replace.
const BINARY_FILE: &str = "binary";

pub fn install(data: Option<PathBuf>) -> Result<PathBuf> {
    let data = data
        .or_else(amends_lean::platform::neovim_data_folder)
        .context("name Neovim's data folder with --data-dir")?;
    let (pack, binary) = (data.join("site/pack/amends"), env::current_exe()?);
    let folder = pack.join("start/amends");
    ensure!(
        !folder.exists() || folder.join(BINARY_FILE).is_file(),
        "{} was not made by this command; move it away first",
        folder.display()
    );
    let write = || {
        fs::create_dir_all(pack.join("start"))?;
        let staged = tempfile::tempdir_in(&pack)?;
        let new = staged.path().join("new");
        fs::create_dir(&new)?;
        PLUGIN.extract(&new)?;
        fs::write(new.join(BINARY_FILE), binary.as_os_str().as_encoded_bytes())?;
        if folder.exists() {
            fs::rename(&folder, staged.path().join("old"))?;
        }
        fs::rename(new, &folder)
    };
    write().with_context(|| folder.display().to_string())?;
    Ok(folder)
}
