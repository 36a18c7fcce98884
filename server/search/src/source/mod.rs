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
}

impl Scopes<'_> {
    /// `namespace A.B` opens two scopes, which can be ended one at a time.
    fn begin(&mut self, name: &str, is_namespace: bool) {
        for component in name.split('.') {
            self.outer.push(self.current.clone());
            if is_namespace {
                self.current.enter(component);
            }
        }
    }

    fn end(&mut self, name: &str) {
        for _ in name.split('.') {
            self.current = self.outer.pop().unwrap_or_default();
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
    let mut scopes = Scopes { current: Scope::default(), outer: Vec::new() };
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
