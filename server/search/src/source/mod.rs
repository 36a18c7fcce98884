//! Reads declarations from Lean source text, without Lean.

mod commands;
mod declarations;
mod generated;
pub mod lexer;
mod members;
mod module_doc;
pub mod scope;

use lexer::{Token, TokenKind, starts_with, tokenize};
use scope::Scope;

use crate::declaration::{Header, Import, Module};

/// Each scope holds a copy of those around it, so deeper ones are only counted.
const DEEPEST: usize = 64;

fn read_header(tokens: &mut &[Token]) -> Header {
    let mut take = |word: &str| {
        let is_next = starts_with(tokens, word);
        *tokens = &tokens[usize::from(is_next)..];
        is_next
    };
    let is_module = take("module");
    let mut imports = Vec::new();
    if !take("prelude") {
        imports.push(Import { module: "Init".to_owned(), is_public: true });
    }
    loop {
        let modifiers =
            tokens.iter().take_while(|token| matches!(token.text, "public" | "meta")).count();
        let (name, rest) = match &tokens[modifiers..] {
            [import, all, name, rest @ ..] if import.text == "import" && all.text == "all" => {
                (name, rest)
            }
            [import, name, rest @ ..] if import.text == "import" => (name, rest),
            _ => return Header { is_module, imports },
        };
        let is_public = !is_module || starts_with(tokens, "public");
        imports.push(Import { module: name.text.replace(['«', '»'], ""), is_public });
        *tokens = rest;
    }
}

/// The scopes that are open, innermost last.
struct Scopes<'a> {
    current: Scope<'a>,
    outer: Vec<Scope<'a>>,
    /// How many are open past [`DEEPEST`].
    ignored: usize,
}

impl Scopes<'_> {
    /// `namespace A.B` opens two scopes, which can be ended one at a time.
    fn begin(&mut self, name: &str, is_namespace: bool) {
        for component in name.split('.') {
            if self.outer.len() == DEEPEST {
                self.ignored += 1;
                continue;
            }
            self.outer.push(self.current.clone());
            if is_namespace {
                self.current.enter(component);
            }
        }
    }

    fn end(&mut self, name: &str) {
        for _ in name.split('.') {
            match self.ignored {
                0 => self.current = self.outer.pop().unwrap_or_default(),
                _ => self.ignored -= 1,
            }
        }
    }
}

/// Text without a byte-order mark or carriage returns.
pub fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

pub fn read_module(name: &str, text: &str) -> Module {
    let text = normalize(text);
    let tokens = tokenize(&text);
    let mut tokens = tokens.as_slice();
    let mut module = Module {
        name: name.to_owned(),
        header: read_header(&mut tokens),
        text_hash: crate::hash::hash(&text),
        ..Module::default()
    };
    let mut scopes = Scopes { current: Scope::default(), outer: Vec::new(), ignored: 0 };
    let mut before_prefixes = None;
    let mut docs = Vec::new();
    let mut heading = "";
    while let Some(command) = commands::next_command(&mut tokens) {
        if command.is_prefix && before_prefixes.is_none() {
            before_prefixes = Some(scopes.current.clone());
        }
        let argument = command.arguments.first().map_or("", |token| token.text);
        match command.keyword.text {
            "namespace" => scopes.begin(argument, true),
            "section" | "mutual" => scopes.begin(argument, false),
            "end" => scopes.end(argument),
            "open" => scopes.current.open(command.arguments),
            "variable" => scopes.current.declare(command.arguments),
            "include" => scopes.current.force(command.arguments, true),
            "omit" => scopes.current.force(command.arguments, false),
            "#" if argument == "exit" => break,
            _ if command.keyword.kind == TokenKind::ModuleDoc => {
                let doc = command.keyword.comment();
                if !docs.is_empty() {
                    heading = module_doc::heading(doc).unwrap_or(heading);
                }
                docs.push(doc);
            }
            _ => {
                for mut declaration in declarations::read(&command, &scopes.current) {
                    heading.clone_into(&mut declaration.heading);
                    module.declarations.push(declaration);
                }
            }
        }
        if let Some(scope) = before_prefixes.take_if(|_| !command.is_prefix) {
            scopes.current = scope;
        }
    }
    module.title = docs.first().map(|doc| module_doc::title(doc)).unwrap_or_default();
    for doc in docs {
        module_doc::attach_remarks(doc, &mut module.declarations);
    }
    module
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::passages::Passages;
    use crate::text::{describe, glossary::Glossary};
    use crate::{resolve::resolve, soup};

    const PIECES: &str = "\ntheorem t ~\ndef A.f ~\ninstance ~\nstructure S where\n  ~\nclass inductive C ~\
        \ninductive I~\nalias ~⟨a, b⟩~\nnamespace A.B\n~\nend~\nsection~\nopen A~ in ~\nvariable ~\nomit ~\
        @[to_additive]~@[to_dual b]~@[deprecated ~@[~private ~import ~module ~(priority~(a : α)~[Mul α]~ : ~\
        := ~ | ~::~∀ ~ ↔ ~,~.~mul~⁻¹~match ~let ~deriving ~sorry~(~)~[~]~{~⟩~/-~/--~/-!~-/~--~# `mul`. ~* ~\
        \"~r#\"~\"#~'~\\~«~»~𝕜~😀~\u{a0}~ ~\n~\n  ";

    /// Takes `text` through all that indexing does with it before storage.
    fn read(text: &str) -> Module {
        let mut modules = [read_module("M", text)];
        resolve(&mut modules, &|_| false);
        let passages = Passages::of_module(&modules[0], &Glossary::new(&modules)).count();
        assert_eq!(
            passages,
            modules[0].declarations.iter().map(describe::declaration).collect::<Vec<_>>().len()
        );
        let [module] = modules;
        module
    }

    /// Most of these would take 10¹⁰ steps, or gigabytes, if the reader had no limits.
    #[test]
    fn endless_repetition_costs_only_its_own_declaration() {
        for (start, piece) in [
            ("theorem t : ", "("),
            ("theorem t : ", "∀ ("),
            ("theorem t : ", "∀ a, "),
            ("theorem t ", "(a b) "),
            ("@[to_additive] theorem mul : ", ")"),
            ("def t := ", "\\\""),
            ("def t := ", "r#\""),
            ("def t := ", "«"),
            ("def t := ", "\n  private"),
            ("theorem t", ".a"),
            ("alias ⟨", "a, "),
            ("", "namespace A\n"),
        ] {
            let text = format!("{start}{} x\ntheorem last : P := p", piece.repeat(100_000));
            assert!(read(&text).declarations.last().unwrap().name.ends_with("last"), "{piece}");
        }
    }

    #[test]
    fn scopes_past_the_limit_still_end_in_step() {
        let (begin, end) = ("namespace B\n".repeat(2 * DEEPEST), "end B\n".repeat(2 * DEEPEST));
        assert_eq!(
            read(&format!("namespace A\n{begin}{end}def f := 1")).declarations[0].name,
            "A.f"
        );
    }

    proptest! {
        #[test]
        fn tokens_are_in_order_and_know_their_lines(text in soup(PIECES, 30)) {
            let mut end = 0;
            for token in tokenize(&text) {
                let start = token.text.as_ptr().addr() - text.as_ptr().addr();
                let gap = text[end..start].trim();
                prop_assert!(gap.is_empty() || gap.starts_with("--") || gap.starts_with("/-"));
                prop_assert_eq!(token.after_space, start == 0 || start > end);
                prop_assert_eq!(token.line as usize, 1 + text[..start].matches('\n').count());
                end = start + token.text.len();
            }
        }

        #[test]
        fn declarations_lie_in_the_text_whatever_its_line_ends(text in soup(PIECES, 30)) {
            let module = read(&text);
            for declaration in &module.declarations {
                let last = text.split('\n').count() as u32;
                prop_assert!([1, declaration.line, declaration.end_line, last].is_sorted());
            }
            let saved = read(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
            prop_assert_eq!(format!("{saved:?}"), format!("{module:?}"));
        }
    }
}
