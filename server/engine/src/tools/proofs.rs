//! The tools that judge, find, keep and write proofs.

use amends_lean::{Audited, Candidate, Hole, Source, is_dependency};
use amends_protocol::Verdict;
use futures::TryStreamExt;
use serde_json::{Value, json};

use super::definitions::At;
use super::{Toolbox, User};
use crate::reply::Asked;
use crate::sketch::{self, Developed};
use crate::{CANDIDATE_TIME, Error, Outcome, Result, automation, lemmas, screen};

const MOST_CANDIDATES: usize = 200;

fn read(hole: &Hole, code: &str, proof: &str) -> Result<Candidate> {
    Asked::at(hole).parts(code, proof).map_err(Error::Input)
}

fn passed(audited: &Audited) -> Value {
    json!({
        "verdict": if audited.assumes.is_empty() { "proved" } else { "conditional" },
        "proof": audited.candidate.proof, "helpers": audited.candidate.helpers,
        "assumes": audited.assumes,
    })
}

fn failed(feedback: &[String]) -> Value {
    json!({ "verdict": "failed", "messages": feedback })
}

impl Toolbox {
    /// With `fill`, automation tries the gaps.
    pub(super) async fn verify(
        &self,
        at: &At,
        code: &str,
        proof: &str,
        fill: bool,
    ) -> Result<Value> {
        let hole =
            if proof.is_empty() { self.anchor(at, code).await? } else { self.hole(at).await? };
        let candidate = read(&hole, code, proof)?;
        if candidate == Candidate::default() {
            return Err(Error::Input(
                "give `code` or `proof` that the file does not have already".to_owned(),
            ));
        }
        if let Some(run) =
            self.run().filter(|run| run.hole.is_some() && !candidate.proof.is_empty())
        {
            return Ok(run
                .offer(&candidate, "worker")
                .await?
                .map_or_else(|it| failed(&[it]), |()| json!({ "verdict": "proved" })));
        }
        let time = fill
            .then_some(self.settings(hole.document().path())?)
            .as_ref()
            .and_then(sketch::gap_time);
        let candidate = lemmas::with_stored(&self.lemmas(&hole), &candidate);
        let Developed { complete, skeleton, mut feedback } =
            sketch::develop(&hole, &candidate, time).await?;
        let Some(complete) = complete else {
            let mut result = failed(&feedback);
            result["skeleton"] = json!(
                skeleton.map(|(it, _)| format!("{}\n\n{}", it.helpers, it.proof).trim().to_owned())
            );
            return Ok(result);
        };
        if !complete.proof.is_empty() {
            return Ok(match sketch::verify(&hole, &complete).await? {
                Ok(audited) => passed(&audited),
                Err(reason) => failed(&[feedback, vec![reason]].concat()),
            });
        }
        let (verdict, assumes) = match hole.judge_helpers(&complete.helpers).await? {
            Ok(assumes) => (if assumes.is_empty() { "proved" } else { "conditional" }, assumes),
            Err(refusal) if lemmas::are_theorems(&complete.helpers) => {
                return Ok(failed(&[sketch::feedback_on(&refusal)]));
            }
            // Queries, examples and definitions run, but the gate takes only theorems.
            Err(refusal) => {
                feedback.push(format!(
                    "It has no errors, but is not verified. {}",
                    sketch::feedback_on(&refusal)
                ));
                ("compiles", Vec::new())
            }
        };
        let mended = (complete != candidate).then_some(complete.helpers);
        Ok(json!({
            "verdict": verdict, "messages": feedback, "assumes": assumes,
            "completed_by_automation": mended,
        }))
    }

    pub(super) async fn store(&self, at: &At, code: &str) -> Result<Value> {
        let hole = self.anchor(at, code).await?;
        let said = match &self.user {
            User::Worker { run, agent } => {
                run.store(code, agent, sketch::gap_time(&run.settings)).await?
            }
            User::Client(stored) => {
                let checked = sketch::check_lemmas(
                    &hole,
                    &self.lemmas(&hole),
                    &read(&hole, code, "")?.helpers,
                    None,
                )
                .await?;
                checked.map(|(items, said)| {
                    let mut stored = stored.lock().expect("not poisoned");
                    stored.entry(hole.document().path().to_owned()).or_default().extend(items);
                    said
                })
            }
        };
        Ok(said.map_or_else(
            |it| failed(&[it]),
            |said| json!({ "verdict": "stored", "messages": [said] }),
        ))
    }

    /// The hole below the stored lemmas that `text` mentions.
    pub(super) async fn hole_for(&self, at: &At, text: &str) -> Result<Hole> {
        let hole = self.hole(at).await?;
        let helpers = lemmas::used_by(&self.lemmas(&hole), &Candidate::new(text));
        hole.below_helpers(&helpers, sketch::PROOF_TIME)
            .await?
            .map_err(|it| Error::Input(sketch::feedback_on(&it)))
    }

    pub(super) async fn multi_attempt(&self, at: &At, candidates: Vec<String>) -> Result<Value> {
        if candidates.is_empty() || candidates.len() > MOST_CANDIDATES {
            return Err(Error::Input(format!("give from 1 to {MOST_CANDIDATES} candidates")));
        }
        let hole = self.hole_for(at, &candidates.join("\n")).await?;
        let reports = screen(&hole, candidates, CANDIDATE_TIME).try_collect::<Vec<_>>().await?;
        if let (Some(run), Some(report)) =
            (self.run(), reports.iter().find(|it| it.verdict == Verdict::Proved))
        {
            run.offer(&Candidate::new(&report.candidate), "worker").await?.ok();
        }
        Ok(json!({ "results": reports }))
    }

    pub(super) async fn auto_search(&self, at: &At) -> Result<Value> {
        let hole = self.hole(at).await?;
        let settings = self.settings(hole.document().path())?;
        if let Some(obstacle) =
            hole.obstacle().or((!settings.automation).then(|| "automation is off".to_owned()))
        {
            return Err(Error::Input(obstacle));
        }
        // Stored lemmas may be just what automation lacked.
        let stored =
            self.lemmas(&hole).into_iter().filter(|item| item.is_lean).map(|item| item.name);
        let below = self.hole_for(at, &stored.collect::<Vec<_>>().join(" ")).await?;
        match automation::prove(&below, settings.time_per_sorry.0, true).await? {
            Outcome::Found(found) => {
                let mut result = self.verify(at, "", &found.audited.candidate.proof, false).await?;
                result["proof"] = found.audited.candidate.proof.into();
                Ok(result)
            }
            outcome => {
                Ok(json!({ "verdict": outcome.status().0, "messages": [outcome.status().1] }))
            }
        }
    }

    pub(super) async fn apply_patch(&self, at: &At, code: &str, proof: &str) -> Result<Value> {
        let hole = self.hole(at).await?;
        let path = hole.document().path();
        if is_dependency(path) {
            return Err(Error::Input(format!("{} belongs to a dependency", path.display())));
        }
        let candidate = lemmas::with_stored(&self.lemmas(&hole), &read(&hole, code, proof)?);
        let mut result = match sketch::verify(&hole, &candidate).await? {
            Ok(audited) if audited.assumes.is_empty() || self.settings(path)?.assume_sorries => {
                let proof = audited.confirm().await?.map_err(Error::Input)?;
                let source = Source::read(path)?;
                let is_current = self.open(path, &source).await? == *proof.before();
                let new = source.with(&proof).filter(|_| is_current);
                if !new.map_or(Ok(false), |new| {
                    crate::Change::default().replace(path, &source, &new)
                })? {
                    return Err(Error::Input(
                        "the file changed meanwhile, so nothing was written; try again".to_owned(),
                    ));
                }
                if let User::Client(stored) = &self.user {
                    // They are in the file now.
                    let mut stored = stored.lock().expect("not poisoned");
                    stored
                        .entry(path.to_owned())
                        .or_default()
                        .retain(|it| !audited.candidate.helpers.contains(&it.text));
                }
                self.engine.library.iter().for_each(|library| library.refresh(path));
                let mut result = passed(&audited);
                result["written"] = true.into();
                return Ok(result);
            }
            Ok(audited) => passed(&audited),
            Err(reason) => failed(&[reason]),
        };
        result["written"] = false.into();
        Ok(result)
    }
}
