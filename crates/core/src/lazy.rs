//! State that stays as the text of its snapshot until it is needed.
//!
//! It is stored as one string, which a parser passes over ten times faster than an object.

use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser::Error};

#[derive(Clone)]
pub struct Lazy<T> {
    /// Until the state changes.
    text: Option<String>,
    state: OnceLock<Box<T>>,
}

impl<T: DeserializeOwned> Lazy<T> {
    pub fn get(&self) -> &T {
        self.state.get_or_init(|| {
            let json = swap_quotes(self.text.clone().unwrap_or_default());
            serde_json::from_str(&json).expect("a snapshot is sealed to the code that wrote it")
        })
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.get();
        self.text = None;
        self.state.get_mut().expect("it has just been parsed")
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(state: T) -> Self {
        Self { text: None, state: Box::new(state).into() }
    }
}

impl<T: Default> Default for Lazy<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<T: Serialize> Serialize for Lazy<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = &self.text {
            return serializer.serialize_str(text);
        }
        let json = serde_json::to_string(&self.state.get()).map_err(S::Error::custom)?;
        serializer.serialize_str(&swap_quotes(json))
    }
}

impl<'de, T> Deserialize<'de> for Lazy<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { text: Some(String::deserialize(deserializer)?), state: OnceLock::new() })
    }
}

/// Double for single and back, so that JSON inside a string needs few escapes.
fn swap_quotes(text: String) -> String {
    let mut bytes = text.into_bytes();
    for byte in &mut bytes {
        *byte ^= u8::from(matches!(*byte, b'"' | b'\'')) * (b'"' ^ b'\'');
    }
    String::from_utf8(bytes).expect("only ASCII has changed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_and_a_change_is_stored() {
        let stored = |lazy: &Lazy<String>| -> Lazy<String> {
            serde_json::from_str(&serde_json::to_string(lazy).unwrap()).unwrap()
        };
        let text = "it's \"odd\" \\' \\\" é\n";
        let mut lazy = stored(&stored(&text.to_owned().into()));
        assert_eq!(lazy.get(), text);
        lazy.get_mut().truncate(4);
        assert_eq!(stored(&lazy).get(), "it's");
    }
}
