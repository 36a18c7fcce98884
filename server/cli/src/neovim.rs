//! Installs the Neovim plugin from inside the binary, so that the two always match.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

static PLUGIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../editors/nvim");
/// Holds the path of the binary. It also marks the folder as one that we may replace.
const BINARY_FILE: &str = "binary";

/// Neovim follows the XDG rules on macOS too.
fn data_folder() -> Option<PathBuf> {
    let name = env::var("NVIM_APPNAME").unwrap_or("nvim".to_owned());
    let chosen = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(match cfg!(windows) {
        true => chosen.or_else(dirs::data_local_dir)?.join(name + "-data"),
        false => chosen.or(Some(dirs::home_dir()?.join(".local/share")))?.join(name),
    })
}

pub fn install(data: Option<PathBuf>) -> Result<PathBuf> {
    let data = data.or_else(data_folder).context("name Neovim's data folder with --data-dir")?;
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
