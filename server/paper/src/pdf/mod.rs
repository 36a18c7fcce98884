//! A PDF's text, from Poppler, and how far it can be trusted.

mod statements;

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use amends_lean::platform::Group;

use crate::project::{Boundary, MAX_MEGABYTES};
use crate::{Error, Paper, Place, Result};

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// A page of mathematics has over a thousand letters; a scanned one has none.
const LEAST_LETTERS_ON_A_PAGE: usize = 40;
const LIGATURES: [(char, &str); 5] =
    [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

/// Such as `pdftotext version 22.12.0`.
pub fn pdftotext_version() -> Result<String> {
    let output = Command::new("pdftotext").arg("-v").stdin(Stdio::null()).output();
    let output = output.map_err(|_| Error::NoPdftotext)?;
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    Ok(text.lines().next().unwrap_or_default().to_owned())
}

pub fn read(boundary: &Boundary, path: &Path) -> Result<Paper> {
    let main = boundary.shown(path);
    let text = extract(path, &main)?;
    let text =
        LIGATURES.iter().fold(text, |text, (ligature, plain)| text.replace(*ligature, plain));
    let pages = text.strip_suffix('\x0c').unwrap_or(&text).split('\x0c').collect::<Vec<_>>();
    let poor_extraction = weakness(&pages);
    let pages = pages.iter().map(|page| page.replace(is_garbled, "\u{fffd}")).collect::<Vec<_>>();
    let warning = format!(
        "{main}: a PDF's text loses fractions, indices and some symbols, and where a statement ends \
         is a guess; use the TeX source if there is one"
    );
    Ok(Paper {
        statements: statements::find(&main, &pages),
        text: crate::paper::tidy(&pages.join("\n")),
        files: vec![main.clone()],
        main,
        poor_extraction,
        warnings: vec![warning],
        ..Paper::default()
    })
}

fn extract(path: &Path, shown: &str) -> Result<String> {
    let failed = |reason: String| Error::Pdf(shown.into(), reason);
    let mut command = Command::new("pdftotext");
    command.args(["-enc", "UTF-8", "-eol", "unix", "-layout"]).arg(path).arg("-");
    let _group = Group::around(&mut command, None).map_err(|error| failed(error.to_string()))?;
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::NoPdftotext,
        _ => failed(error.to_string()),
    })?;
    let (text, log) = (collect(child.stdout.take()), collect(child.stderr.take()));
    let text = text.recv_timeout(TIME_LIMIT);
    if !text.as_ref().is_ok_and(|text| text.len() <= MAX_MEGABYTES << 20) {
        let _ = child.kill();
    }
    let status = child.wait().map_err(|error| failed(error.to_string()))?;
    match text {
        Err(_) => Err(failed(format!("it did not finish within {TIME_LIMIT:?}"))),
        Ok(text) if text.len() > MAX_MEGABYTES << 20 => {
            let place = Place { file: shown.to_owned(), ..Place::default() };
            Err(Error::TooMuch(place, MAX_MEGABYTES, "MB of text"))
        }
        Ok(text) if status.success() => Ok(text),
        Ok(_) => Err(failed(
            log.recv().unwrap_or_default().lines().last().unwrap_or("it failed").to_owned(),
        )),
    }
}

/// Reads a pipe to its end, or to just past the size limit.
fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe?.take((MAX_MEGABYTES << 20) as u64 + 1).read_to_end(&mut bytes);
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}

/// What a font with no map to Unicode comes out as.
fn is_garbled(c: char) -> bool {
    c.is_control() && c != '\n' || matches!(c, '\u{fffd}' | '\u{e000}'..='\u{f8ff}')
}

fn weakness(pages: &[&str]) -> Option<String> {
    let count = |page: &str, test: fn(char) -> bool| page.chars().filter(|&c| test(c)).count();
    let total = |test| pages.iter().map(|page| count(page, test)).sum::<usize>();
    let empty = pages
        .iter()
        .filter(|page| count(page, char::is_alphabetic) < LEAST_LETTERS_ON_A_PAGE)
        .count();
    let (garbled, all) = (total(is_garbled), total(|c| !c.is_whitespace()));
    if empty * 3 > pages.len() {
        let pages = pages.len();
        Some(format!(
            "{empty} of its {pages} pages have almost no text; if it is a scan, run OCR on it first"
        ))
    } else if garbled * 50 > all {
        Some(format!("{garbled} of its {all} characters are in fonts that have no map to Unicode"))
    } else if total(char::is_alphabetic) * 3 < all {
        Some(
            "under a third of its characters are letters, so its fonts may have their own encoding"
                .to_owned(),
        )
    } else {
        None
    }
}
