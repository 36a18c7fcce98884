//! Drafts each statement, has it reviewed, and adds it to the skeleton once it is approved.

use amends_lean::scan::without_comments;
use amends_lean::text::position_of;
use amends_lean::{Severity, Source};
use amends_llm::Request;
use amends_paper::{Role, Statement};
use amends_protocol::Drafted;
use minijinja::context;

use super::declared::{Declaration, in_text, pointer_to};
use super::working::Review;
use super::{Formalization, Skeleton, State, definitions_used};
use crate::draft::{MOST_PROSE_BYTES, Wanted, anchor, compile};
use crate::reply::ends_with_verdict;
use crate::run::Run;
use crate::{Error, Result, fenced};

/// The first draft, and those made after an objection.
const DRAFTS: usize = 3;
/// A file that changes this often while one statement is added is being edited.
const MOST_REREADS: usize = 5;

fn prose_of(statement: &Statement) -> String {
    format!("{}. {}", statement.heading(), statement.body.text)
}

/// The line and the text of the first error in a version of the skeleton.
async fn first_error(run: &Run, skeleton: &Skeleton, source: &Source) -> Result<Option<String>> {
    let text = source.text();
    let document = run.context.engine.open(&skeleton.path, text, &run.settings).await?;
    let notes = document.notes(text.span()).await?;
    let error = notes.into_iter().find(|note| note.severity == Severity::Error);
    Ok(error.map(|it| {
        format!("{}:{}: {}", skeleton.shown, position_of(text, it.span.start).0, it.text)
    }))
}

impl Formalization {
    pub(super) async fn draft_all(
        &mut self,
        run: &Run,
        skeleton: &mut Skeleton,
        doubtful: &[usize],
        wanted: &[usize],
    ) -> Result<()> {
        for &index in doubtful {
            let statement = &self.paper.statements[index];
            let Some(own) = self.declared.pointing_to(statement).cloned() else { continue };
            run.context.activity(format!("reviewing {}", statement.id));
            let source = self.declared.files[&own.path].clone();
            let review = self
                .review(
                    run,
                    &format!("statement-{}/review", index + 1),
                    index,
                    (&source, &own),
                    None,
                )
                .await?;
            self.keep(index, &own, review)?;
        }
        if !wanted.is_empty() {
            run.context.activity(run.context.engine.opening_activity(&skeleton.path));
            if let Some(error) = first_error(run, skeleton, &skeleton.source).await? {
                return Err(Error::Input(format!(
                    "mend this before statements are added:\n{error}"
                )));
            }
        }
        for (done, &index) in wanted.iter().enumerate() {
            let id = &self.entries[index].id;
            run.context.activity(format!("drafting {id}, {} of {}", done + 1, wanted.len()));
            let is_missing = |id: &&String| {
                let entry = self.entries.iter().find(|entry| entry.id == **id);
                entry.is_some_and(|it| {
                    it.declarations.is_empty()
                        && !matches!(it.status, State::Pending | State::Linked)
                })
            };
            let missing = definitions_used(&self.paper, index).find(is_missing).cloned();
            match missing {
                Some(id) => {
                    self.give_up(index, State::Blocked, format!("it needs the definition `{id}`"))
                }
                None => Box::pin(self.draft_one(run, skeleton, index)).await?,
            }
        }
        Ok(())
    }

    fn give_up(&mut self, index: usize, status: State, message: String) {
        (self.entries[index].status, self.entries[index].message) = (status, Some(message));
    }

    fn keep(&mut self, index: usize, declaration: &Declaration, review: Review) -> Result<()> {
        self.working.record(&self.paper.statements[index], declaration, review);
        self.update_entries();
        if self.dry_run { Ok(()) } else { self.working.save_reviews() }
    }

    async fn draft_one(&mut self, run: &Run, skeleton: &mut Skeleton, index: usize) -> Result<()> {
        let statement = self.paper.statements[index].clone();
        let prose = format!("{}\n\n{}", prose_of(&statement), pointer_to(&statement));
        if prose.len() > MOST_PROSE_BYTES || statement.body.text.is_empty() {
            let most = MOST_PROSE_BYTES >> 10;
            self.give_up(
                index,
                State::Failed,
                format!("its text is empty or longer than {most} kB"),
            );
            return Ok(());
        }
        let mut objection = String::new();
        for round in 1..=DRAFTS {
            skeleton.reread(self.dry_run)?;
            let (text, end) = (skeleton.source.text().clone(), skeleton.end());
            let anchor =
                anchor(&run.context.engine, &skeleton.path, &text, end, &run.settings).await?;
            let calls = &format!("statement-{}/draft-{round}/", index + 1);
            let guidance = &format!("{objection}{}{}", naming(&statement), self.background(index));
            let wanted = Wanted { prose: &prose, guidance, calls, below: &text[end..] };
            let drafted = match Box::pin(run.draft(&anchor, wanted)).await? {
                Ok(drafted) => drafted,
                // An earlier draft that compiled, with its review, says more than this failure.
                Err(_) if round > 1 => break,
                Err(why) => {
                    self.give_up(index, State::Failed, why);
                    break;
                }
            };
            let new = skeleton.with(&self.paper, &statement, &drafted.code);
            let own = in_text(&skeleton.path, new.text()).pop();
            let own = own.ok_or(Error::Stuck("a draft has no declaration".to_owned()))?;
            let review = match (statement.role, own.is_theorem) {
                (Role::Result, false) => {
                    Review::against("The paper claims this, so it must be a `theorem`.")
                }
                (Role::Definition, true) => {
                    Review::against("This is a definition, so it must be a `def`.")
                }
                _ => {
                    self.review(run, &format!("{calls}review"), index, (&new, &own), Some(&drafted))
                        .await?
                }
            };
            let Drafted { code, statement: plain, back_translation, warnings, .. } = drafted;
            let entry = &mut self.entries[index];
            (entry.status, entry.review) = (State::Disputed, Some(review.text.clone()));
            (entry.back_translation, entry.warnings) = (Some(back_translation), warnings);
            entry.code = Some(code.clone());
            if review.is_faithful {
                entry.status = State::Pending;
                return match Box::pin(self.add(run, skeleton, &statement, &code)).await? {
                    Ok(()) => self.keep(index, &own, review),
                    Err(why) => {
                        self.give_up(index, State::Failed, why);
                        Ok(())
                    }
                };
            }
            objection = format!(
                "A reviewer compared this draft with the prose:\n\n{}\n\nand objected:\n\n{}\n\n",
                fenced(&plain, "lean"),
                fenced(&review.text, "")
            );
        }
        Ok(())
    }

    /// Adds `code` to the file as it is now. The inner error says why it does not fit there.
    async fn add(
        &mut self,
        run: &Run,
        skeleton: &mut Skeleton,
        statement: &Statement,
        code: &str,
    ) -> Result<Result<(), String>> {
        for _ in 0..MOST_REREADS {
            skeleton.reread(self.dry_run)?;
            self.declared.put(&skeleton.path, &skeleton.source, &self.paper);
            if self.declared.pointing_to(statement).is_some() {
                return Ok(Err("it was added by someone else meanwhile".to_owned()));
            }
            let (engine, text) = (&run.context.engine, skeleton.source.text());
            let anchor =
                anchor(engine, &skeleton.path, text, skeleton.end(), &run.settings).await?;
            if let Err(why) = compile(&anchor, code).await? {
                return Ok(Err(why));
            }
            let new = skeleton.with(&self.paper, statement, code);
            if self.dry_run || run.context.change.replace(&skeleton.path, &skeleton.source, &new)? {
                self.declared.put(&skeleton.path, &new, &self.paper);
                skeleton.source = new;
                return Ok(Ok(()));
            }
        }
        Err(Error::Input(format!(
            "{} keeps changing; try again when it is at rest",
            skeleton.shown
        )))
    }

    /// What a reader of the paper knows on reaching the statement.
    fn background(&self, index: usize) -> String {
        let statement = &self.paper.statements[index];
        let mut parts = Vec::new();
        let macros = self.paper.macros_in(&statement.body.text);
        if !macros.is_empty() {
            parts.push(format!("The paper's macros:\n\n{}", fenced(&macros.join("\n"), "tex")));
        }
        for (used, entry) in self.paper.statements.iter().zip(&self.entries) {
            if statement.body.uses.contains(&used.id) {
                let names = match entry.declarations.join(", ") {
                    names if names.is_empty() => names,
                    names => format!("\n\nIn Lean: {names}"),
                };
                let text = format!("{}: {}{names}", used.id, prose_of(used));
                parts.push(format!("The prose refers to this:\n\n{}", fenced(&text, "")));
            }
        }
        if !statement.lead.is_empty() {
            let lead = fenced(&statement.lead, "");
            parts.push(format!(
                "The paper just above it, which may fix notation and assumptions:\n\n{lead}"
            ));
        }
        parts.join("\n\n")
    }

    /// The reviewer sees the paper and the code, and nothing of how the code came about.
    async fn review(
        &self,
        run: &Run,
        call: &str,
        index: usize,
        (source, declaration): (&Source, &Declaration),
        drafted: Option<&Drafted>,
    ) -> Result<Review> {
        let values = context! {
            prose => prose_of(&self.paper.statements[index]),
            background => self.background(index),
            above => without_comments(&source.text()[..declaration.span.start]),
            code => &declaration.claim,
            reading => drafted.map(|it| &it.back_translation),
            warnings => drafted.map(|it| &it.warnings),
        };
        let asker = run.asker(&run.models.worker, call);
        let text =
            run.ask_afresh(asker, "statement_review.md", values, &Request::default()).await?.text;
        Ok(Review {
            is_faithful: ends_with_verdict(&text, "FAITHFUL"),
            text: text.trim().to_owned(),
        })
    }
}

fn naming(statement: &Statement) -> String {
    match statement.lean.first() {
        Some(name) => format!(
            "The blueprint has chosen its name:\n\n{}\n\n",
            fenced(&format!("_root_.{name}"), "lean")
        ),
        None => String::new(),
    }
}
