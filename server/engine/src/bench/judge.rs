//! Plain Lean's word on a file of proofs, with none of our own code in the process.

use std::path::Path;

use amends_lean::text::offset_of;
use amends_lean::{Error, Project, Result, Span, platform};
use serde_json::Value;

/// Goes before each theorem that is to be judged.
pub const TIMER: &str = "#time ";

/// For each of `places` in `text`, the seconds that it takes to compile, or Lean's objection.
/// With `has_holes`, they may have a `sorry` elsewhere.
pub async fn judge(
    project: &Project,
    file: &Path,
    text: &str,
    places: &[Span],
    has_holes: bool,
) -> Result<Vec<Result<f64, String>>> {
    let needed = &text[..places.last().map_or(0, |place| place.stop)];
    std::fs::write(file, needed).map_err(Error::at(file))?;
    let mut command =
        if project.has_lakefile { project.lake() } else { project.toolchain.tool("lean") };
    command.args(if project.has_lakefile { &["env", "lean"][..] } else { &[] });
    // In one thread, the time of a command includes its proof and the kernel's check.
    command.args(["--json", "-DElab.async=false"]).arg(file);
    let output = platform::run(command, "").await.map_err(Error::at(file));
    std::fs::remove_file(file).map_err(Error::at(file))?;
    let output = output?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let messages = stdout.lines().filter_map(|line| {
        let message = serde_json::from_str::<Value>(line).ok()?;
        let [line, column] = ["line", "column"].map(|it| message["pos"][it].as_u64());
        Some((offset_of(text, line? as usize, column? as usize + 1)?, message))
    });
    let messages = messages.collect::<Vec<_>>();
    if messages.is_empty() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Crashed(log.trim().to_owned()));
    }
    let is_error = |message: &&Value| message["severity"] == "error";
    let words = |message: &Value| message["data"].as_str().unwrap_or_default().trim().to_owned();
    let verdict = |place: &Span| {
        let here = || messages.iter().filter(|(at, _)| place.touches(*at)).map(|(_, it)| it);
        if let Some(fault) =
            here().find(|it| is_error(it) || it["kind"] == "hasSorry" && !has_holes)
        {
            return Err(words(fault));
        }
        let milliseconds =
            |it| words(it).strip_prefix("time: ")?.strip_suffix("ms")?.parse::<f64>().ok();
        let earlier = || messages.iter().map(|(_, it)| it).find(is_error).map(words);
        let time = here().find_map(milliseconds).map(|it| it / 1e3);
        time.ok_or_else(|| earlier().unwrap_or("Lean did not reach it".to_owned()))
    };
    Ok(places.iter().map(verdict).collect())
}
