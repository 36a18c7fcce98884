//! Hands the shards of a batch to Slurm as one job array.

use std::process::Command;

use amends_engine::batch::Batch;
use anyhow::{Context, Result, ensure};

/// Returns the job's id. Keys reach the nodes as Slurm passes on the environment, and in no file of ours.
pub fn submit(batch: &Batch, shards: &[usize], options: &[String]) -> Result<String> {
    let program = std::env::current_exe()?;
    let paths = program.to_str().zip(batch.folder.to_str());
    let (program, folder) = paths.context("Slurm needs paths that are valid UTF-8")?;
    let call =
        shlex::try_join([program, "batch", "run", "--trust", &format!("--folder={folder}")])?;
    // With `exec`, Slurm's signals reach us and not a shell.
    let script = format!("exec {call} --shard \"$SLURM_ARRAY_TASK_ID\"");
    let array = shards.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let mut sbatch = Command::new("sbatch");
    sbatch.args([
        "--parsable",
        "--job-name=amends",
        "--requeue",
        "--signal=B:TERM@60",
        "--open-mode=append",
    ]);
    sbatch.arg(format!("--array={array}%{}", batch.manifest.at_once));
    sbatch.arg(format!("--output={}/log-%a.txt", folder.replace('%', "%%")));
    let output = sbatch.args(options).arg("--wrap").arg(script).output().context(
        "`sbatch` does not run here; without Slurm, use `amends batch run --shard I` on any machine",
    )?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
