use std::{fmt::Debug, fs, path::Path};
use vizir_formats::{Result, SourceLocation, Warnings};

/// The reader of an XML format.
pub type Reader<T> = fn(&SourceLocation, &[u8], &mut Warnings) -> Result<T>;

pub fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1").join(name)).unwrap()
}

pub fn sample_text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

pub fn file() -> SourceLocation {
    SourceLocation::file("f")
}

/// Reads a file that must give no warning.
#[track_caller]
pub fn clean<T>(read: Reader<T>, bytes: impl AsRef<[u8]>) -> T {
    let mut warnings = Warnings::default();
    let value = read(&file(), bytes.as_ref(), &mut warnings).unwrap();
    assert_eq!(warnings.as_slice(), []);
    value
}

#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, words: &[&str]) {
    mentions(&result.unwrap_err().to_string(), words);
}

#[track_caller]
pub fn mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

pub fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
