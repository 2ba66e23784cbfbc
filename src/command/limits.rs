//! The limits that every command keeps to, whether it was built in Rust or read from JSON.

use std::path::PathBuf;
use vizir_formats::{Error, ErrorKind, Result};
use vizir_importer::ImportOptions;

/// The greatest magnitude of any number. It leaves room for the solar system, and none for an overflow.
pub const MAX_NUMBER: f64 = 1e15;

/// The most bytes that a command may take as JSON, which is the longest line that recordings and followers read.
pub const MAX_JSON_BYTES: usize = 128 << 20;

/// The most nodes of an `ignore`.
pub const MAX_IGNORED: usize = 256;

/// The longest that an `f64` is written, as in `-2.2250738585072014e-308`.
const NUMBER_BYTES: usize = 24;

/// A value in a command.
pub trait Limited {
    /// Refuses a number that is past the limit, and returns an upper bound of the value's bytes as JSON.
    fn check_limits(&self) -> Result<usize>;
}

pub fn check_command(command: &impl Limited) -> Result<()> {
    // The `cmd` key and its value are not among the fields.
    const CMD_BYTES: usize = 64;
    let bytes = command.check_limits()? + CMD_BYTES;
    if bytes > MAX_JSON_BYTES {
        let cause = format!("the command may take {bytes} bytes as JSON, past the limit of {MAX_JSON_BYTES}");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    Ok(())
}

/// Checks a struct, given the name and value of each field.
pub fn check_fields(fields: &[(&str, &dyn Limited)]) -> Result<usize> {
    let mut bytes = "{}".len();
    for (name, value) in fields {
        let value_bytes = value.check_limits().map_err(|error| error.context(name))?;
        if value_bytes > 0 {
            bytes += name.len() + r#""":,"#.len() + value_bytes;
        }
    }
    Ok(bytes)
}

/// Refuses the numbers that a command may not hold. Callers that change the scene without a command use it too.
#[inline]
pub fn check_numbers(numbers: &[f64]) -> Result<()> {
    match numbers.iter().find(|number| !(-MAX_NUMBER..=MAX_NUMBER).contains(*number)) {
        None => Ok(()),
        Some(number) if number.is_finite() => {
            let cause = format!("{number:e} is past the limit of {MAX_NUMBER:e} for a number");
            Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded))
        }
        Some(number) => Err(Error::new(format!("{number} is not a finite number"))),
    }
}

macro_rules! limited_numbers {
    ($($number:ty),*) => {$(
        impl Limited for $number {
            fn check_limits(&self) -> Result<usize> {
                check_numbers(&[*self as f64]).map(|()| NUMBER_BYTES)
            }
        }
    )*};
}
limited_numbers!(f32, f64, i32, i64, u8, u32, usize);

impl Limited for bool {
    fn check_limits(&self) -> Result<usize> {
        Ok("false".len())
    }
}

impl Limited for str {
    fn check_limits(&self) -> Result<usize> {
        let escaped_len = |byte: u8| match byte {
            ..0x20 => r"\u0000".len(),
            b'"' | b'\\' => 2,
            _ => 1,
        };
        Ok(2 + self.bytes().map(escaped_len).sum::<usize>())
    }
}

impl Limited for String {
    fn check_limits(&self) -> Result<usize> {
        self.as_str().check_limits()
    }
}

impl Limited for PathBuf {
    fn check_limits(&self) -> Result<usize> {
        self.to_string_lossy().check_limits()
    }
}

impl Limited for ImportOptions {
    fn check_limits(&self) -> Result<usize> {
        self.fps.check_limits().and(self.scale.check_limits())?;
        Ok(serde_json::to_string(self).map_err(Error::new)?.len())
    }
}

/// `None` is left out of JSON.
impl<T: Limited> Limited for Option<T> {
    fn check_limits(&self) -> Result<usize> {
        self.as_ref().map_or(Ok(0), T::check_limits)
    }
}

impl<T: Limited, const N: usize> Limited for [T; N] {
    fn check_limits(&self) -> Result<usize> {
        self.iter().try_fold("[]".len(), |bytes, item| Ok(bytes + item.check_limits()? + 1))
    }
}

impl<T: Limited> Limited for Vec<T> {
    fn check_limits(&self) -> Result<usize> {
        let mut bytes = "[]".len();
        for (index, item) in self.iter().enumerate() {
            bytes += item.check_limits().map_err(|error| error.context(format_args!("item {index}")))? + 1;
        }
        Ok(bytes)
    }
}
