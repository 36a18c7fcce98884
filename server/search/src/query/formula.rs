//! Statements and patterns as trees, parsed from their text with Lean's usual precedences.
//! Working on text lets patterns match declarations that are not built.

use crate::declaration::split_name;
use crate::source::lexer::{
    Token, TokenKind, find_outermost, inside, outermost, split_group, split_outermost,
};
use crate::source::scope::split_binders;
use crate::text::notation;
use crate::text::passages::is_variable;

const DEEPEST: usize = 100;
/// Fields and suffixes add to a tree without recursion in the parser, but walking it does recurse.
const TALLEST: u32 = 200;
const APPLICATION: u32 = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Formula<'a> {
    /// An operator, or the last component of a name.
    pub head: &'a str,
    pub arguments: Vec<Formula<'a>>,
    /// The first argument was written before a dot, so its true position is unknown.
    pub has_receiver: bool,
    height: u32,
}

impl<'a> Formula<'a> {
    fn new(head: &'a str, arguments: Vec<Formula<'a>>) -> Self {
        // `≤` and `<=` are one operator, and `ℕ` is `Nat`.
        let head = notation::constant(head).map_or(head, |constant| split_name(constant).1);
        Formula::node(head, arguments, false)
    }

    fn node(head: &'a str, mut arguments: Vec<Formula<'a>>, has_receiver: bool) -> Self {
        arguments.retain(|argument| argument.height < TALLEST);
        let height = arguments.iter().map(|argument| argument.height + 1).max().unwrap_or(0);
        Formula { head, arguments, has_receiver, height }
    }

    fn apply(&mut self, argument: Formula<'a>) {
        if argument.height < TALLEST {
            self.height = self.height.max(argument.height + 1);
            self.arguments.push(argument);
        }
    }

    fn leaf(head: &'a str) -> Self {
        Formula::new(head, Vec::new())
    }

    fn fields(self, fields: impl Iterator<Item = &'a str>) -> Self {
        fields.fold(self, |receiver, head| Formula::node(head, vec![receiver], true))
    }

    /// Splits `a → ∀ x, b → c` into `a`, `b` and `c`.
    pub fn into_implication(mut self) -> (Vec<Formula<'a>>, Formula<'a>) {
        let mut hypotheses = Vec::new();
        while matches!(self.head, "→" | "∀")
            && let Some(rest) = self.arguments.pop()
        {
            if self.head == "→" {
                hypotheses.append(&mut self.arguments);
            }
            self = rest;
        }
        (hypotheses, self)
    }
}

/// An infix operator's precedence, and whether it groups to the right.
fn infix(symbol: &str) -> (u32, bool) {
    match symbol {
        "<|" | "$" | "⟶" => (10, true),
        "↔" | "<->" => (20, true),
        "→" | "->" => (25, true),
        "∨" | "||" => (30, true),
        "∧" | "&&" | "×" => (35, true),
        "=" | "≠" | "!=" | "==" | "<" | ">" | "≤" | "≥" | "<=" | ">=" | "∈" | "∉" | "⊆" | "⊂"
        | "⊇" | "∣" | "≡" | "~" | "<+:" | "<:+" => (50, false),
        "+" | "-" | "++" | "∪" => (65, false),
        "::" => (67, true),
        "⊔" => (68, false),
        "⊓" => (69, false),
        "*" | "/" | "%" | "∩" | "\\" => (70, false),
        "•" => (73, true),
        "^" => (75, true),
        "''" | "⁻¹'" | "≫" | "⋙" => (80, true),
        "∘" => (90, true),
        _ => (60, false),
    }
}

/// How tightly the body of a binding notation holds together.
fn binding(symbol: &str) -> Option<u32> {
    match symbol {
        "∀" | "∃" | "∃!" | "∀ᶠ" | "∃ᶠ" | "∀ᵐ" | "fun" | "λ" => Some(0),
        "⋃" | "⋂" | "⨆" | "⨅" | "∫" | "∫⁻" => Some(60),
        "∑" | "∏" | "∑'" | "∏'" => Some(67),
        _ => None,
    }
}

fn closing_bar(symbol: &str) -> Option<&'static str> {
    [("|", "|"), ("‖", "‖"), ("⌊", "⌋"), ("⌈", "⌉"), ("⟪", "⟫"), ("⁅", "⁆")]
        .iter()
        .find(|pair| pair.0 == symbol)
        .map(|pair| pair.1)
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    bound: &'t [&'a str],
    depth: usize,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn whole(&self, tokens: &'t [Token<'a>]) -> Formula<'a> {
        Parser { tokens, bound: self.bound, depth: self.depth + 1 }.expression(0)
    }

    fn advance(&mut self) -> Option<&'t Token<'a>> {
        self.tokens.split_off_first()
    }

    fn starts_argument(&self) -> bool {
        self.tokens.first().is_some_and(|token| {
            let is_tight =
                token.after_space && self.tokens.get(1).is_some_and(|next| !next.after_space);
            token.kind != TokenKind::Symbol
                || token.nesting() > 0
                || matches!(
                    token.text,
                    "?" | "↑"
                        | "⇑"
                        | "@"
                        | "·"
                        | "∅"
                        | "⊤"
                        | "⊥"
                        | "∞"
                        | "√"
                        | "λ"
                        | "𝓝"
                        | "𝟙"
                )
                || is_tight && (closing_bar(token.text).is_some() || token.text == ".")
        })
    }

    fn expression(&mut self, least: u32) -> Formula<'a> {
        if self.depth > DEEPEST {
            self.tokens = &[];
        }
        let depth = self.depth;
        self.depth += 1;
        let mut left = self.argument();
        while self.starts_argument() && least <= APPLICATION {
            left.apply(self.expression(APPLICATION + 1));
        }
        while let Some(operator) = self.tokens.first().filter(|_| self.depth <= DEEPEST) {
            let (precedence, groups_right) = infix(operator.text);
            if precedence < least {
                break;
            }
            self.advance();
            self.depth += 1;
            let right = self.expression(precedence + u32::from(!groups_right));
            match operator.text {
                "<|" | "$" => left.apply(right),
                "->" => left = Formula::new("→", vec![left, right]),
                head => left = Formula::new(head, vec![left, right]),
            }
        }
        self.depth = depth;
        left
    }

    fn group(&mut self) -> Formula<'a> {
        let (group, rest) = split_group(self.tokens);
        self.tokens = rest;
        let mut content = inside(group);
        if group[0].text == "(" {
            content = &content[..find_outermost(content, ":")
                .filter(|_| binding(content[0].text).is_none())
                .unwrap_or(content.len())];
        }
        let is_binding = content.first().is_some_and(|token| binding(token.text).is_some());
        let items = if is_binding
            || group[0].text == "("
                && outermost(content).any(|(_, token)| binding(token.text).is_some())
        {
            vec![content]
        } else {
            split_outermost(content, ",")
        };
        match (group[0].text, &items[..]) {
            ("[", [[]]) => Formula::leaf("[]"),
            ("(", [only]) => self.whole(only),
            (bracket, items) => {
                Formula::new(bracket, items.iter().map(|item| self.whole(item)).collect())
            }
        }
    }

    fn atom(&mut self) -> Formula<'a> {
        if self.tokens.first().is_some_and(|token| token.nesting() > 0) {
            return self.group();
        }
        let Some(token) = self.advance() else { return Formula::leaf("") };
        if let Some(precedence) = binding(token.text) {
            let end =
                outermost(self.tokens).find(|(_, token)| matches!(token.text, "," | "=>" | "↦"));
            self.tokens = &self.tokens[end.map_or(0, |(at, _)| at + 1)..];
            return Formula::new(token.text, vec![self.expression(precedence)]);
        }
        if let Some(end) = closing_bar(token.text).and_then(|bar| find_outermost(self.tokens, bar))
        {
            let content = self.whole(&self.tokens[..end]);
            self.tokens = &self.tokens[end + 1..];
            return Formula::new(if token.text == "|" { "abs" } else { token.text }, vec![content]);
        }
        match token.text {
            "¬" => Formula::new("¬", vec![self.expression(40)]),
            "-" => Formula::new("neg", vec![self.expression(75)]),
            "√" => Formula::new("√", vec![self.expression(APPLICATION + 1)]),
            "↑" | "⇑" | "@" | "." => self.expression(APPLICATION + 1),
            "?" => Formula::new("?", vec![self.expression(APPLICATION + 1)]),
            text if token.is_identifier() => {
                let mut components = text.split('.');
                match components
                    .next()
                    .filter(|root| is_variable(root) || self.bound.contains(root))
                {
                    Some(root) => Formula::leaf(root).fields(components),
                    None => Formula::leaf(split_name(text).1),
                }
            }
            text => Formula::leaf(text),
        }
    }

    /// An atom with whatever is attached to its right.
    fn argument(&mut self) -> Formula<'a> {
        let mut formula = self.atom();
        for _ in 0..DEEPEST {
            match self.tokens {
                [dot, field, ..] if dot.text == "." && !dot.after_space => {
                    formula = formula.fields(field.text.split('.'));
                    self.tokens = &self.tokens[2..];
                }
                [postfix, ..] if matches!(postfix.text, "⁻¹" | "ᶜ" | "ᵀ" | "ˣ" | "!" | "₊") =>
                {
                    formula = Formula::new(postfix.text, vec![formula]);
                    self.advance();
                }
                [bracket, ..] if bracket.text == "[" && !bracket.after_space => {
                    formula = Formula::new("getElem", vec![formula, self.group()])
                }
                _ => break,
            }
        }
        formula
    }
}

pub fn parse<'a>(tokens: &[Token<'a>]) -> Formula<'a> {
    Parser { tokens, bound: &[], depth: 0 }.expression(0)
}

/// The types of a signature's binders and other hypotheses, and its conclusion.
pub fn parse_signature<'a>(tokens: &[Token<'a>]) -> (Vec<Formula<'a>>, Formula<'a>) {
    let (binders, rest) = split_binders(tokens);
    let bound: Vec<_> = binders.iter().flat_map(|binder| &binder.names).copied().collect();
    let parser = Parser { tokens, bound: &bound, depth: 0 };
    let (more, conclusion) = parser
        .whole(&rest[find_outermost(rest, ":").map_or(0, |colon| colon + 1)..])
        .into_implication();
    (binders.iter().map(|binder| parser.whole(binder.type_)).chain(more).collect(), conclusion)
}
