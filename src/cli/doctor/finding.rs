//! The outcome of one check.

use std::fmt::Display;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Fine,
    /// It does not apply, or an earlier failure stands in its way.
    Skipped,
    /// The display runs, but less well than it could.
    Warning,
    /// The display does not start, or does not do what its settings say.
    Failure,
}

pub struct Finding {
    pub verdict: Verdict,
    text: String,
    /// What to do about it. Every warning and failure has one.
    remedy: Option<String>,
}

impl Finding {
    pub fn fine(text: impl Display) -> Self {
        Self { verdict: Verdict::Fine, text: text.to_string(), remedy: None }
    }

    pub fn skipped(reason: impl Display) -> Self {
        Self { verdict: Verdict::Skipped, ..Self::fine(reason) }
    }

    pub fn warning(text: impl Display, remedy: impl Display) -> Self {
        Self { verdict: Verdict::Warning, text: text.to_string(), remedy: Some(remedy.to_string()) }
    }

    pub fn failure(text: impl Display, remedy: impl Display) -> Self {
        Self { verdict: Verdict::Failure, ..Self::warning(text, remedy) }
    }

    pub fn lines(&self, subject: &str) -> String {
        let verdict = match self.verdict {
            Verdict::Fine => "ok",
            Verdict::Skipped => "skipped",
            Verdict::Warning => "WARNING",
            Verdict::Failure => "FAILED",
        };
        let remedy = self.remedy.as_ref().map(|remedy| format!("\n{:18}-> {remedy}", "")).unwrap_or_default();
        format!("{verdict:8}{subject:10}{}{remedy}", self.text)
    }
}
