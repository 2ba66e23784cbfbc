//! Enumerated values as the files spell them. Like Horde3D, readers ignore their letter case.

use crate::listing;

/// A type whose values are spelt as words in files.
pub(crate) trait Keyword: Copy + PartialEq + 'static {
    /// Each word with its value. A value is written as the first of its words.
    const WORDS: &'static [(&'static str, Self)];

    fn from_word(word: &str) -> Result<Self, String> {
        let known = Self::WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        known
            .map(|&(_, value)| value)
            .ok_or_else(|| format!("\"{word}\" is not one of {}", listing(Self::WORDS.iter().map(|(word, _)| word))))
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|&&(_, value)| value == self).map_or("", |(word, _)| word)
    }
}

impl Keyword for bool {
    const WORDS: &'static [(&'static str, Self)] = &[("true", true), ("false", false), ("1", true), ("0", false)];
}

/// Declares a public enum whose variants' names are its words. The first variant is the default.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident {
        $(#[$first_doc:meta])* $first:ident, $($(#[$variant_doc:meta])* $variant:ident,)*
    }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        $(#[$doc])*
        pub enum $name {
            $(#[$first_doc])*
            #[default]
            $first,
            $($(#[$variant_doc])* $variant,)*
        }

        impl crate::keyword::Keyword for $name {
            const WORDS: &'static [(&'static str, Self)] =
                &[(stringify!($first), Self::$first), $((stringify!($variant), Self::$variant),)*];
        }
    };
}
pub(crate) use keywords;
