//! Seeded damage to bytes and to JSON.

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "1",
    "0.000000001",
    "1e18",
    "-1e18",
    "1e38",
    "1e400",
    "1e-400",
    "255",
    "65536",
    "2147483648",
    "4294967296",
    "92233720368",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "170141183460469231731687303715884105727",
];
const WORDS: &[&str] = &[
    "\"",
    "'",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\0",
    " ",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ".",
    "-",
    "+",
    "/",
    "*",
    "%",
    "e",
    "T",
    "Z",
    "\\",
    "\u{feff}",
    "\u{a0}",
    "é",
    "时",
    "😀",
    "−",
    "NaN",
    "inf",
    "null",
    "9999-12-31T23:59:59Z",
    "0000-00-00",
    "+25:00",
    " and ",
    " not ",
    "[1]",
    "close",
    "1w",
];

pub struct Mutator(ChaCha8Rng);

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn pick<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        all.choose(&mut self.0).unwrap()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub fn bytes(&mut self, sample: &[u8]) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        (0..*self.pick(&[1, 1, 2, 4])).for_each(|_| self.damage(&mut bytes));
        bytes
    }

    /// As [`Self::bytes`], but most often of the same length, since a binary file checks that first.
    pub fn scratched(&mut self, sample: &[u8]) -> Vec<u8> {
        if self.below(4) == 0 {
            return self.bytes(sample);
        }
        let mut bytes = sample.to_vec();
        for _ in 0..*self.pick(&[1, 2, 8]) {
            let (at, any) = (self.below(bytes.len()), self.0.random());
            bytes[at] = *self.pick(&[0, 0x7f, 0x80, 0xff, any]);
        }
        bytes
    }

    pub fn text(&mut self, sample: &str) -> String {
        String::from_utf8_lossy(&self.bytes(sample.as_bytes())).into()
    }

    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len() + 1);
        let end = (at + 1 + self.below(12)).min(bytes.len());
        let (span, put): (_, Vec<u8>) = match self.below(10) {
            0 => (at..(at + 1).min(end), vec![self.0.random()]),
            1 => (at..end, Vec::new()),
            2 => (at..bytes.len(), Vec::new()),
            3 => (at..at, bytes[at..end].repeat(*self.pick(&[1, 2, 300]))),
            4 => {
                let to = self.below(bytes.len() + 1);
                (to..to, bytes[at..end].into())
            }
            5 | 6 => (at..at, self.pick(WORDS).as_bytes().into()),
            _ => {
                let start = at + bytes[at..].iter().take_while(|it| !it.is_ascii_digit()).count();
                let digits = bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
                (start..start + digits, self.pick(NUMBERS).as_bytes().into())
            }
        };
        bytes.splice(span, put);
    }

    /// Changes one value, most often a leaf.
    pub fn json(&mut self, value: &mut Value) {
        let children: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            _ => Vec::new(),
        };
        if !children.is_empty() && self.below(12) > 0 {
            let place = self.below(children.len());
            return self.json(children.into_iter().nth(place).unwrap());
        }
        *value = match (self.below(10), &*value) {
            (0, _) => {
                self.pick(&[json!(null), json!([]), json!({}), json!(true), json!("")]).clone()
            }
            (1, _) => json!([value, value]),
            (2 | 3, _) => json!(self.pick(NUMBERS)),
            (4..8, Value::String(text)) => self.text(text).into(),
            _ => self.pick(NUMBERS).parse().unwrap(),
        };
    }
}
