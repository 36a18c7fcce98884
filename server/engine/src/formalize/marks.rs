//! Asks Lean what is really proved, and brings a leanblueprint's marks into step.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use amends_lean::Rules;
use amends_lean::scan::code_tokens;
use amends_paper::{Marks, Statement};
use amends_protocol::Settings;

use super::declared::Declaration;
use super::{Formalization, State, read_paper};
use crate::{Context, Result};

/// For each declaration that Lean has accepted, whether it rests on the allowed axioms alone.
/// By file, since two that do not import each other may use the same name.
#[derive(Default)]
pub struct Checked(HashMap<PathBuf, HashMap<String, bool>>);

impl Checked {
    fn of(&self, declaration: &Declaration) -> Option<&bool> {
        self.0.get(&declaration.path)?.get(&declaration.name)
    }
}

impl Formalization {
    /// Runs Lean on the files where that can change a status or a mark; with `focus`, on that one.
    pub(super) async fn check(
        &mut self,
        context: &Context,
        settings: &Settings,
        focus: Option<&Path>,
    ) -> Checked {
        let lacks_mark = |statement: &Statement, all: &[&Declaration]| {
            let is_unmarked = statement.proof.as_ref().is_some_and(|proof| !proof.leanok);
            !statement.body.leanok || is_unmarked && all.iter().all(|it| !it.has_hole)
        };
        let mut paths = BTreeSet::new();
        for statement in &self.paper.statements {
            let named = self.declared.of(statement).filter(|all| lacks_mark(statement, all));
            let all = named.into_iter().flatten().chain(self.declared.pointing_to(statement));
            paths.extend(
                all.map(|it| it.path.clone()).filter(|it| focus.is_none_or(|focus| it == focus)),
            );
        }
        let (rules, mut checked) =
            (Rules::new(&settings.allowed_axioms, settings.allow_native), Checked::default());
        for path in paths.iter().filter(|_| !context.is_stopped()) {
            context.activity("asking Lean what is proved");
            let files = if focus.is_some() { 1 } else { self.declared.files.len() };
            let _visit = context.engine.pool.visit(path, files);
            let text = self.declared.files[path].text();
            let asking = async {
                Ok(context.engine.open(path, text, settings).await?.axioms(text.span()).await?)
            };
            match context.unless_stopped(asking).await.and_then(|result: Result<_>| result) {
                Ok(reports) => checked.0.entry(path.clone()).or_default().extend(
                    reports.into_iter().map(|report| {
                        (report.declaration, report.axioms.iter().all(|axiom| rules.allows(axiom)))
                    }),
                ),
                Err(error) => {
                    let file = path.strip_prefix(&self.root).unwrap_or(path).display();
                    self.warnings.push(format!("what {file} proves is not known, because {error}"));
                }
            }
        }
        for (statement, entry) in self.paper.statements.iter().zip(&mut self.entries) {
            let own = self.declared.pointing_to(statement).filter(|own| own.is_theorem);
            if entry.status == State::Stated
                && own.is_some_and(|own| checked.of(own) == Some(&true))
            {
                entry.status = State::Proved;
            }
        }
        checked
    }

    fn marks(&self, checked: &Checked) -> Vec<Marks> {
        let statements = self.paper.statements.iter();
        let owners = statements
            .flat_map(|it| self.declared.known(it).into_iter().map(|found| (&*found.name, &it.id)));
        let owners = owners.collect::<HashMap<_, _>>();
        let mut all_marks = Vec::new();
        for (statement, entry) in self.paper.statements.iter().zip(&self.entries) {
            let known = self.declared.known(statement);
            // A mark says that Lean has what the paper says, which is what the reviewer doubts.
            let whole = self.declared.of(statement).filter(|_| entry.status != State::Disputed);
            let holds = |test: fn(Option<&bool>) -> bool| {
                whole.as_ref().is_some_and(|all| all.iter().all(|it| test(checked.of(it))))
            };
            let is_stated = holds(|it| it.is_some())
                && (entry.status != State::Unreviewed || statement.body.leanok);
            let is_proved = is_stated && holds(|it| it == Some(&true));
            let own = self.declared.pointing_to(statement);
            let is_news = own.is_some()
                || !statement.body.leanok
                || statement.proof.as_ref().is_some_and(|it| is_proved && !it.leanok);
            let used = |part: fn(&Declaration) -> &str| {
                let found = known.iter().filter(|_| is_stated && is_news);
                let ids = found.flat_map(|it| mentioned(&it.name, part(it), &owners));
                ids.filter(|id| **id != statement.id)
                    .cloned()
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect()
            };
            all_marks.push(Marks {
                id: statement.id.clone(),
                lean: own.map(|own| own.name.clone()).into_iter().collect(),
                statement_uses: used(|it| &it.claim),
                proof_uses: used(|it| &it.proof),
                statement_ok: is_stated.then_some(true),
                // In a leanblueprint, a proof that uses an unproved lemma may keep its mark.
                proof_ok: if known.iter().any(|it| it.has_hole) {
                    Some(false)
                } else {
                    is_proved.then_some(true)
                },
            });
        }
        all_marks
    }

    pub(super) async fn mark(&mut self, context: &Context, checked: &Checked) -> Result<()> {
        if !self.paper.is_leanblueprint {
            return Ok(());
        }
        let marks = self.marks(checked);
        // Drafting takes long, and the user may have written on. A changed statement waits for its review.
        let now = read_paper(&self.root, &self.root.join(&self.paper.main)).await?;
        let texts =
            now.statements.iter().map(|it| (&it.id, &it.body.text)).collect::<HashMap<_, _>>();
        let is_same = |it: &Statement| texts.get(&it.id) == Some(&&it.body.text);
        let marks = marks.into_iter().zip(&self.paper.statements).filter(|(_, it)| is_same(it));
        for change in now.with_marks(&marks.map(|(marks, _)| marks).collect::<Vec<_>>()) {
            let shown = &change.shown;
            let is_ours = !amends_lean::is_dependency(Path::new(shown));
            let written = match self.dry_run || !is_ours {
                true => Ok(is_ours),
                false => context.change.replace(&change.path, &change.before, &change.after),
            };
            match written {
                Ok(true) => self.note_change(context, shown, &change.before, &change.after),
                Ok(false) => self.warnings.push(format!(
                    "{shown} is a dependency's or was being edited, so its marks are as they were"
                )),
                Err(error) => self
                    .warnings
                    .push(format!("the blueprint's marks are as they were, because {error}")),
            }
        }
        Ok(())
    }
}

/// The owners of the names in `code`, which is part of the declaration called `within`.
fn mentioned<'a>(within: &str, code: &str, owners: &HashMap<&str, &'a String>) -> Vec<&'a String> {
    let scopes = within.rmatch_indices('.').map(|(dot, _)| &within[..=dot]).chain([""]);
    let owner = |word: &str| {
        // In `foo.mp`, only `foo` is a name.
        let mut names =
            [word].into_iter().chain(word.rmatch_indices('.').map(|(dot, _)| &word[..dot]));
        names.find_map(|name| {
            scopes.clone().find_map(|scope| owners.get(&*format!("{scope}{name}")))
        })
    };
    code_tokens(code).filter_map(|token| owner(token.text).copied()).collect()
}
