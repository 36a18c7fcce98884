//! The theorems that a proof may use, each as the constants in its statement and the words in its name.

use serde_json::Value;

/// The hash of a constant or a word, small enough to index a table. Collisions only blur a ranking.
pub type Symbol = u32;

/// `checker/Catalog.lean` has the same number.
pub const SYMBOLS: usize = 1 << 20;

#[derive(Debug)]
pub struct Theorem {
    pub name: String,
    /// An index into [`Catalog::modules`].
    pub module: usize,
    /// Each constant, with the parts of the statement that it is in.
    pub constants: Vec<(Symbol, u8)>,
    pub words: Vec<Symbol>,
    /// Its name without the namespace.
    pub last: Symbol,
}

impl Theorem {
    /// The left side of an equation or an equivalence, or all of any other conclusion.
    pub const LEFT: u8 = 1;
    pub const RIGHT: u8 = 2;
    pub const HYPOTHESES: u8 = 4;
}

#[derive(Debug)]
pub struct Catalog {
    pub modules: Vec<String>,
    pub theorems: Vec<Theorem>,
    /// How many theorems have each symbol.
    pub counts: Vec<u32>,
}

pub fn word_symbol(word: &str) -> Symbol {
    let mut hash = 0x811c_9dc5_u32;
    for byte in word.as_bytes() {
        hash = (hash ^ u32::from(*byte | 0x20)).wrapping_mul(0x0100_0193);
    }
    (hash ^ hash >> 20) % SYMBOLS as u32
}

/// A name without its namespace.
pub fn last_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// The distinct words of a name, such as `get`, `Key`, `?` and `map` for `List.getKey?_map`.
pub fn words_of(name: &str) -> Vec<Symbol> {
    let name = last_name(name);
    let (mut words, mut start) = (Vec::new(), 0);
    for index in 0..=name.len() {
        let byte = if index < name.len() { name.as_bytes()[index] } else { b'_' };
        if matches!(byte, b'_' | b'?' | b'!' | b'\'' | b'A'..=b'Z') {
            let word = word_symbol(&name[start..index]);
            if start < index && !words.contains(&word) {
                words.push(word);
            }
            start = index + usize::from(byte == b'_');
        }
    }
    words
}

impl Catalog {
    /// Each line of the listing has a module's index, the constants and a name, between tabs.
    pub(crate) fn parse(listing: &Value) -> Catalog {
        let mut counts = vec![0; SYMBOLS];
        let theorem = |line: &str| {
            let (module, rest) = line.split_once('\t')?;
            let (numbers, name) = rest.split_once('\t')?;
            let (mut constants, mut number) = (Vec::new(), 0);
            for &byte in numbers.as_bytes() {
                if byte == b' ' {
                    constants.push((number / 8, number as u8 % 8));
                    counts[number as usize / 8] += 1;
                    number = 0;
                } else {
                    number = number * 10 + u32::from(byte - b'0');
                }
            }
            let (words, last) = (words_of(name), word_symbol(last_name(name)));
            words.iter().for_each(|&word| counts[word as usize] += 1);
            Some(Theorem {
                name: name.to_owned(),
                module: module.parse().ok()?,
                constants,
                words,
                last,
            })
        };
        let theorems = listing["theorems"].as_str().unwrap_or_default().lines().filter_map(theorem);
        let theorems = theorems.collect();
        let modules = serde_json::from_value(listing["modules"].clone()).unwrap_or_default();
        Catalog { modules, theorems, counts }
    }
}
