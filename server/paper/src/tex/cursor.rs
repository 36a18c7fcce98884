//! Walks over tokens and takes arguments, each in constant time.

use super::tokens::{Kind, Token, text_of};
use crate::paper::one_line;

pub struct Cursor<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    pub at: usize,
    /// For each opening brace or bracket, the index of what closes it; otherwise 0.
    closers: Vec<u32>,
    /// For each index, that of the next token which is not blank.
    solid: Vec<u32>,
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        let (mut closers, mut open) = (vec![0; tokens.len()], Vec::<usize>::new());
        for (index, token) in tokens.iter().enumerate() {
            match token.kind {
                Kind::Open | Kind::OpenBracket => open.push(index),
                // Brackets do not nest in TeX: the first `]` outside braces closes them all.
                Kind::CloseBracket => {
                    while let Some(start) = open.pop_if(|it| tokens[*it].kind == Kind::OpenBracket)
                    {
                        closers[start] = index as u32;
                    }
                }
                Kind::Close => {
                    while open.pop_if(|it| tokens[*it].kind == Kind::OpenBracket).is_some() {}
                    open.pop().into_iter().for_each(|start| closers[start] = index as u32);
                }
                _ => {}
            }
        }
        let mut solid = vec![tokens.len() as u32; tokens.len() + 1];
        for (index, token) in tokens.iter().enumerate().rev() {
            solid[index] = if token.is_blank() { solid[index + 1] } else { index as u32 };
        }
        Cursor { tokens, at: 0, closers, solid }
    }

    pub fn advance(&mut self) -> Option<Token<'a>> {
        let token = *self.tokens.get(self.at)?;
        self.at += 1;
        Some(token)
    }

    /// The next token that is not blank.
    pub fn peek(&self) -> Option<&'t Token<'a>> {
        self.tokens.get(self.solid[self.at] as usize)
    }

    pub fn take_if(&mut self, test: impl FnOnce(&Token) -> bool) -> Option<&'t Token<'a>> {
        let token = self.peek().filter(|token| test(token))?;
        self.at = self.solid[self.at] as usize + 1;
        Some(token)
    }

    /// Passes over `symbol`, such as the star of `\section*`.
    pub fn skip(&mut self, symbol: &str) {
        self.take_if(|token| token.kind == Kind::Text && token.text.trim() == symbol);
    }

    fn enclosed(&mut self, kind: Kind) -> Option<&'t [Token<'a>]> {
        let start = self.solid[self.at] as usize;
        self.peek().filter(|token| token.kind == kind && self.closers[start] > 0)?;
        self.at = self.closers[start] as usize + 1;
        Some(&self.tokens[start + 1..self.at - 1])
    }

    pub fn group(&mut self) -> Option<&'t [Token<'a>]> {
        self.enclosed(Kind::Open)
    }

    pub fn option(&mut self) -> Option<&'t [Token<'a>]> {
        self.enclosed(Kind::OpenBracket)
    }

    /// A group, or else one command.
    pub fn argument(&mut self) -> Option<&'t [Token<'a>]> {
        self.group()
            .or_else(|| self.take_if(|it| it.kind == Kind::Command).map(std::slice::from_ref))
    }

    /// A group's text on one line.
    pub fn name(&mut self) -> Option<String> {
        self.group().map(line_of)
    }

    /// The name of an environment, which is one word, so that a long group costs nothing here.
    pub fn environment(&mut self) -> Option<&'a str> {
        let start = self.at;
        match self.group() {
            Some([name]) if name.text.len() < 100 => Some(name.text.trim()),
            _ => {
                self.at = start;
                None
            }
        }
    }
}

pub fn line_of(tokens: &[Token]) -> String {
    one_line(&text_of(tokens))
}

pub fn items_of(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned)
}

/// The value of one of `keys` in options such as `name={A, B}, label=c`.
pub fn value_in(options: &str, keys: &[&str]) -> Option<String> {
    let mut depth = 0;
    let mut pairs = options.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    pairs.find_map(|pair| {
        let value = pair.split_once('=').filter(|(key, _)| keys.contains(&key.trim()))?.1.trim();
        Some(
            value.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(value).to_owned(),
        )
    })
}
