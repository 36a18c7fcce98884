//! Renders the templates in `prompts/` so that they fit a model's context.

use amends_lean::read_text_file;
use amends_llm::Request;
use amends_protocol::Settings;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, State, Value, context};

use crate::workflows::Spec;
use crate::{Config, Error, Result};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../prompts/", $name)))),*] };
}

pub(crate) const TEMPLATES: &[(&str, &str)] = &embedded![
    "back_translation.md",
    "discussion.md",
    "failures.md",
    "lean_rules.md",
    "literature.md",
    "origin.md",
    "order.md",
    "planner.md",
    "problem.md",
    "repair.md",
    "repository.md",
    "rework.md",
    "statement.md",
    "statement_review.md",
    "task.md",
    "verifier.md",
    "worker.md"
];
/// More than this is paid for and not read, however large the context is.
const MOST_BYTES: usize = 160_000;
const LEAST_BYTES: usize = 500;
const MOST_SKILL_BYTES: usize = 64 << 10;

pub struct Prompts {
    templates: Environment<'static>,
    workflow: &'static Spec,
    /// The workflow's own, and then the user's.
    instructions: String,
}

/// The start of `text`, within `bytes`.
pub fn head(text: &str, bytes: usize) -> String {
    match text.len() <= bytes {
        true => text.to_owned(),
        false => format!("{}\n[… the rest is left out]", &text[..text.floor_char_boundary(bytes)]),
    }
}

/// The end of `text`, within `bytes`, from the start of a line if there is one.
pub fn tail(text: &str, bytes: usize) -> String {
    let Some(cut) = text.len().checked_sub(bytes).filter(|&cut| cut > 0) else {
        return text.to_owned();
    };
    let kept = &text[text.ceil_char_boundary(cut)..];
    format!("[… the start is left out]\n{}", kept.split_once('\n').map_or(kept, |(_, lines)| lines))
}

/// A code block that nothing in `text` can close.
pub fn fenced(text: &str, language: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end().trim_start_matches('\n'))
}

/// The user's own version of the template `name`.
fn replacement(name: &str) -> Option<std::path::PathBuf> {
    Some(Config::user_file()?.with_file_name("prompts").join(name)).filter(|path| path.exists())
}

fn room(state: &State, share: f64) -> usize {
    (state.lookup("room").and_then(|room| room.as_usize()).unwrap_or(MOST_BYTES) as f64 * share)
        as usize
}

/// Fails if a template that the user has replaced cannot be used.
pub fn check_prompts() -> Result<()> {
    Prompts::load("prove", &Settings::default()).map(drop)
}

impl Prompts {
    /// The embedded templates, but for those that the user has replaced.
    pub fn load(workflow: &str, settings: &Settings) -> Result<Prompts> {
        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        templates.set_syntax(syntax.expect("the delimiters are the usual ones"));
        templates
            .add_filter("head", |state: &State, text: &str, share| head(text, room(state, share)));
        templates
            .add_filter("tail", |state: &State, text: &str, share| tail(text, room(state, share)));
        templates.add_filter("fenced", |text: &str, language: Option<&str>| {
            fenced(text, language.unwrap_or(""))
        });
        for &(name, embedded) in TEMPLATES {
            let own = replacement(name);
            let source =
                own.as_deref().map(read_text_file).transpose()?.unwrap_or(embedded.to_owned());
            let source = amends_lean::Source::new(source).text().to_string();
            // The source is split, not the result, in which anyone's text may have such a line.
            let (system, message) = source.split_once("\n---\n").unwrap_or(("", &source));
            for (name, source) in [(format!("{name} (system)"), system), (name.to_owned(), message)]
            {
                let invalid = |error: minijinja::Error| {
                    Error::Settings(own.clone().unwrap_or_default(), error.to_string())
                };
                templates.add_template_owned(name, source.to_owned()).map_err(invalid)?;
            }
        }
        let workflow = Spec::named(workflow)?;
        let own = replacement(&format!("workflows/{}.md", workflow.name))
            .map(|it| crate::read_prose(&it))
            .transpose()?;
        let mut instructions =
            vec![own.as_deref().map_or(workflow.instructions, Spec::instructions_in).to_owned()];
        for skill in &settings.additional_skill {
            let text = crate::read_prose(skill)?;
            if text.len() > MOST_SKILL_BYTES {
                return Err(Error::Input(format!(
                    "{} is longer than {} kB",
                    skill.display(),
                    MOST_SKILL_BYTES >> 10
                )));
            }
            instructions.push(text);
        }
        instructions.retain(|it| !it.is_empty());
        Ok(Prompts {
            templates,
            workflow,
            instructions: instructions.iter().map(|it| format!("\n\n{}", it.trim())).collect(),
        })
    }

    /// The request that template `name` makes of `values`, in at most `tokens` beside `base`.
    pub fn request(
        &self,
        name: &str,
        values: &Value,
        base: &Request,
        tokens: u64,
    ) -> Result<Request> {
        let mut room = MOST_BYTES.min(tokens as usize * 4);
        while room >= LEAST_BYTES {
            let render = |name: &str| {
                let text = self
                    .templates
                    .get_template(name)
                    .and_then(|it| it.render(context! { room, ..values.clone() }));
                text.map(|text| text.trim().to_owned())
                    .map_err(|error| Error::Settings(name.into(), error.to_string()))
            };
            let is_instructed = self.workflow.prompts.iter().any(|it| it == name);
            let system = render(&format!("{name} (system)"))?
                + if is_instructed { &self.instructions } else { "" };
            let prompt = Request::new(system, render(name)?);
            let request =
                Request { system: prompt.system, messages: prompt.messages, ..base.clone() };
            if request.estimated_input_tokens() <= tokens {
                return Ok(request);
            }
            room = room * 2 / 3;
        }
        Err(Error::Input(format!(
            "the model's context leaves {tokens} tokens for the prompt, which is too few; if it has \
             more, set `context` in its table in your config file"
        )))
    }
}
