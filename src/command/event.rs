//! The events that an engine reports of its own accord.

use super::{Encounter, Hit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vizir_formats::{Error, ErrorKind};

/// Something that happened. As JSON it has an `event` key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A segment that plays once reached its last frame. This is reported once.
    Finished,
    /// A repeating segment started again or turned round.
    Repeated,
    /// A [`Mark`](super::Mark) was made. A model can keep its own state under that name.
    #[non_exhaustive]
    Marked {
        /// The mark's name.
        name: String,
        /// Its note.
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// A [`Reset`](super::Reset) has put the scene back.
    #[non_exhaustive]
    Reset {
        /// The mark's name, or `None` for the start.
        to: Option<String>,
    },
    /// An [`Add`](super::Add) with `wait` false has put its nodes into the scene.
    #[non_exhaustive]
    Loaded {
        /// The name of the top node.
        node: String,
        /// If other nodes have that name too, a path by which commands find this one.
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
    },
    /// An [`Add`](super::Add) with `wait` false has failed.
    #[non_exhaustive]
    LoadFailed {
        /// The name that the top node would have had.
        node: String,
        /// The error's message.
        error: String,
        /// The error's kind.
        code: ErrorKind,
    },
    /// A mouse button was pressed in a window.
    #[non_exhaustive]
    Click {
        /// 1 for the left button, 2 for the middle and 3 for the right.
        button: u32,
        /// In pixels from the picture's left.
        x: f64,
        /// In pixels from its top.
        y: f64,
        /// The screen's name, if there are screens.
        screen: Option<String>,
        /// Whether it was in the observer's window.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        observer: bool,
        /// The surface at that point, as [`Pick`](super::Pick) finds it.
        hit: Option<Box<Hit>>,
    },
    /// The nodes of a [`Watch`](super::Watch) have come within its margin, or have stopped touching and are still
    /// within it.
    Near(Box<Encounter>),
    /// They have touched, or a further part of `against` has been touched.
    Contact(Box<Encounter>),
    /// They are beyond the margin again, or the watch has ended. It repeats the place of the watch's last event.
    Clear(Box<Encounter>),
    /// A failure that no command caused, such as a full disk. The engine goes on.
    #[non_exhaustive]
    Problem {
        /// The error's message.
        error: String,
        /// The error's kind.
        code: ErrorKind,
    },
}

impl Event {
    /// What the event tells, if it is one of a [`Watch`](super::Watch).
    pub fn encounter(&self) -> Option<&Encounter> {
        match self {
            Self::Near(encounter) | Self::Contact(encounter) | Self::Clear(encounter) => Some(encounter),
            _ => None,
        }
    }

    /// Whether a recording keeps it, for the debrief's timeline.
    pub(crate) fn is_recorded(&self) -> bool {
        matches!(self, Self::Marked { .. } | Self::Reset { .. }) || self.encounter().is_some()
    }

    pub(crate) fn problem(error: &Error) -> Self {
        Self::Problem { error: error.to_string(), code: error.kind() }
    }
}
