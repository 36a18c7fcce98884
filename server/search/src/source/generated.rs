//! Guesses at what Lean will generate from text that is not built: the names of anonymous
//! instances, and the twins that Mathlib's `to_additive` and `to_dual` make.

use super::commands::Modifiers;
use super::lexer::{Token, TokenKind, outermost, tokenize};
use super::scope::{Binder, split_binders};
use crate::declaration::{Declaration, Origin, split_name};
use crate::text::{notation, split_case};

fn capitalize(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().map(|first| first.to_uppercase().chain(chars).collect()).unwrap_or_default()
}

/// Lean names an instance after the constants in its type, then those in its instance binders.
pub fn instance_name(
    namespace: &str,
    variables: &str,
    binders: &[Binder],
    type_: &[Token],
) -> String {
    let tokens = tokenize(variables);
    let (variables, _) = split_binders(&tokens);
    let is_variable =
        |name: &str| variables.iter().chain(binders).any(|binder| binder.names.contains(&name));
    let mut seen: Vec<String> = namespace.split('.').map(str::to_owned).collect();
    let mut spell = |tokens: &[Token]| {
        let mut text = String::new();
        for token in tokens.iter().filter(|token| token.is_identifier()) {
            let name = notation::constant(token.text).unwrap_or(token.text);
            let word = capitalize(split_name(name).1);
            if name.chars().count() > 1
                && !is_variable(name)
                && !word.starts_with("Type")
                && !seen.contains(&word)
            {
                text.push_str(&word);
                seen.push(word);
            }
        }
        text
    };
    let subject = spell(type_);
    let own = binders.iter().filter(|binder| binder.brackets.0 == "[");
    let conditions: String = own.map(|binder| spell(binder.type_)).collect();
    match conditions.is_empty() {
        true => format!("inst{subject}"),
        false => format!("inst{subject}Of{conditions}"),
    }
}

/// How one attribute rewrites names and notation. Each entry is `from>to`.
struct Translation {
    attribute: &'static str,
    /// Whether each entry also applies backwards.
    is_symmetric: bool,
    words: &'static str,
    symbols: &'static str,
    /// Applied to the finished name.
    corrections: &'static str,
}

const TRANSLATIONS: [Translation; 2] = [
    Translation {
        attribute: "to_additive",
        is_symmetric: false,
        words: "mul>Add one>Zero inv>Neg div>Sub prod>Sum smul>VAdd pow>NSMul npow>NSMul zpow>ZSMul \
            tprod>TSum finprod>Finsum mabs>Abs multipliable>Summable square>Even powers>Multiples \
            zpowers>ZMultiples monoid>AddMonoid group>AddGroup semigroup>AddSemigroup \
            submonoid>AddSubmonoid subgroup>AddSubgroup subsemigroup>AddSubsemigroup magma>AddMagma \
            unit>AddUnit units>AddUnits commute>AddCommute semiconj>AddSemiconj cyclic>AddCyclic \
            haar>AddHaar grp>AddGrp",
        symbols: "*>+ 1>0 />- ∏>∑ ∏'>∑' •>+ᵥ →*>→+ ≃*>≃+",
        corrections: "CommAdd>AddComm commAdd>addComm LeftCancelAdd>AddLeftCancel \
            RightCancelAdd>AddRightCancel CancelAddMonoid>AddCancelMonoid CancelAddComm>AddCancelComm \
            zero_le>nonneg zero_lt>pos le_zero>nonpos lt_zero>neg addSupport>support \
            AddSupport>Support addIndicator>indicator addSingle>single AddSingle>Single \
            addTSupport>tsupport addAntidiagonal>antidiagonal isEven>even IsEven>Even \
            orderOf>addOrderOf OfFinOrder>OfFinAddOrder DivisionAddMonoid>SubtractionMonoid \
            DivisionAddComm>SubtractionComm",
    },
    Translation {
        attribute: "to_dual",
        is_symmetric: true,
        words: "top>Bot sup>Inf ssup>SInf max>Min maximal>Minimal upper>Lower above>Below \
            greatest>Least lub>GLB succ>Pred ioi>Iio ici>Iic ioc>Ico disjoint>Codisjoint atom>Coatom \
            untop>Unbot lfp>Gfp heyting>Coheyting frame>Coframe terminal>Initial cone>Cocone \
            limit>Colimit limits>Colimits product>Coproduct pullback>Pushout kernel>Cokernel",
        symbols: "⊤>⊥ ⊔>⊓ ⨆>⨅ ≤>≥ <>>",
        corrections: "",
    },
];

fn entries(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.split_whitespace().filter_map(|entry| entry.split_once('>'))
}

impl Translation {
    fn look_up(&self, table: &'static str, key: &str) -> Option<&'static str> {
        entries(table).find_map(|(from, to)| {
            let backwards = (self.is_symmetric && to.eq_ignore_ascii_case(key)).then_some(from);
            from.eq_ignore_ascii_case(key).then_some(to).or(backwards)
        })
    }

    fn name(&self, name: &str) -> String {
        let mut result = String::new();
        for piece in split_case(name) {
            match self.look_up(self.words, piece) {
                None => result.push_str(piece),
                Some(word) if piece.starts_with(char::is_uppercase) => {
                    result.push_str(&capitalize(word))
                }
                Some(word) => {
                    let capitals = word.bytes().take_while(u8::is_ascii_uppercase).count();
                    result.push_str(&word[..capitals].to_lowercase());
                    result.push_str(&word[capitals..]);
                }
            }
        }
        entries(self.corrections).fold(result, |name, (from, to)| replace_words(&name, from, to))
    }

    fn code(&self, code: &str) -> String {
        let mut result = String::new();
        let mut last_start = 0;
        for token in tokenize(code) {
            if token.after_space && !result.is_empty() {
                result.push(' ');
            }
            if token.text == "⁻¹" && !self.is_symmetric {
                result.insert(last_start, '-');
                continue;
            }
            last_start = if token.text == ")" { opening_of(&result) } else { result.len() };
            match token.is_identifier() {
                true => result.push_str(&self.name(token.text)),
                false => {
                    result.push_str(self.look_up(self.symbols, token.text).unwrap_or(token.text))
                }
            }
        }
        result
    }

    fn twin(&self, original: &Declaration, arguments: &[Token]) -> Option<Declaration> {
        let given =
            outermost(arguments).map(|(_, token)| token).find(|token| token.is_identifier());
        let guessed = self.name(&original.name);
        let name = match given.map(|token| token.text) {
            Some("existing" | "self" | "none") => return None,
            // A given name replaces as many trailing components as it has.
            Some(given) => {
                let namespace =
                    given.split('.').fold(guessed.as_str(), |name, _| split_name(name).0);
                crate::declaration::qualify(namespace, given)
            }
            None => guessed,
        };
        let doc = arguments.iter().find(|token| token.kind == TokenKind::Doc);
        let mut written = original.written.clone().unwrap_or_default();
        written.in_value = self.name(&written.in_value);
        written.alias_of = written.alias_of.map(|name| self.name(&name));
        written.namespaces =
            written.namespaces.iter().map(|namespace| self.name(namespace)).collect();
        let mut deprecation = original.deprecation.clone();
        if let Some(replacement) = deprecation.as_mut().and_then(|mark| mark.replacement.as_mut()) {
            *replacement = self.name(replacement);
        }
        (name != original.name).then(|| Declaration {
            name,
            origin: Origin::Guessed,
            variables: self.code(&original.variables),
            signature: self.code(&original.signature),
            body: self.code(&original.body),
            doc: doc.map(Token::comment).unwrap_or_default().to_owned(),
            written: Some(written),
            deprecation,
            ..original.clone()
        })
    }
}

/// Like `str::replace`, but `zero_le` does not match in `zero_left`.
fn replace_words(name: &str, from: &str, to: &str) -> String {
    let mut parts = name.split(from);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, rest| {
        done + if rest.starts_with(char::is_lowercase) { from } else { to } + rest
    })
}

/// Where the last unclosed parenthesis of `text` is.
fn opening_of(text: &str) -> usize {
    let mut depth = 0;
    let opening = text.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth < 0
    });
    opening.unwrap_or(0)
}

pub fn twins(original: &Declaration, modifiers: &Modifiers) -> Vec<Declaration> {
    let twins = TRANSLATIONS.iter().filter_map(|translation| {
        translation.twin(original, modifiers.attribute(translation.attribute)?)
    });
    twins.collect()
}
