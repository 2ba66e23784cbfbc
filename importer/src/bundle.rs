//! The files that an import makes, in memory.

/// Files by resource name: a relative path with `/` between its parts.
#[derive(Debug, Default)]
pub struct Bundle(pub Vec<(String, Vec<u8>)>);

impl Bundle {
    pub(crate) fn add(&mut self, name: String, bytes: Vec<u8>) {
        self.0.push((name, bytes));
    }
}
