//! Holds JSON to the limits before it is parsed, since three bytes of it can stand for a struct of a hundred.

use crate::limits::{ELEMENT_DEPTH, JSON_CONTAINERS, JSON_LIST_ITEMS, JSON_VALUES};

pub struct Excess {
    pub offset: usize,
    pub cause: String,
}

/// The text need not be well formed.
pub fn check(text: &[u8]) -> Result<(), Excess> {
    // The commas so far in each array or object that is open.
    let mut open = Vec::new();
    let mut containers = 0;
    let mut values = 0;
    let mut offset = 0;
    while let Some(&byte) = text.get(offset) {
        let within = |count: usize, limit: usize, what: &str| match count <= limit {
            true => Ok(()),
            false => Err(Excess { offset, cause: format!("the JSON is past the limit of {limit} {what}") }),
        };
        match byte {
            b'"' => offset = string_end(text, offset + 1),
            b'{' | b'[' => {
                open.push(0);
                containers += 1;
                within(open.len(), ELEMENT_DEPTH, "levels of nesting")?;
                within(containers, JSON_CONTAINERS, "objects and arrays")?;
            }
            b'}' | b']' => _ = open.pop(),
            b',' => {
                values += 1;
                within(values, JSON_VALUES, "values")?;
                if let Some(commas) = open.last_mut() {
                    *commas += 1;
                    within(*commas + 1, JSON_LIST_ITEMS, "items in one list")?;
                }
            }
            _ => {}
        }
        offset += 1;
    }
    Ok(())
}

/// Returns the offset of the quote that ends a string, or else the end of the text.
fn string_end(text: &[u8], mut offset: usize) -> usize {
    while let Some(found) = text.get(offset..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[offset + found] == b'"' {
            return offset + found;
        }
        offset += found + 2;
    }
    text.len()
}
