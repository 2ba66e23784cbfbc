//! The instructor's commands: recording a lesson, marking its moments, and going back to them.

use super::macros::command_structs;
use std::path::PathBuf;

command_structs! {
    /// Starts or stops a recording, for a [`Replay`](crate::Replay). One that is running ends when the next has started.
    pub struct Record {}
    nullable {
        /// A new file, or a folder in which to make one that is named by the time. With none, the recording stops.
        path: PathBuf,
    }

    /// Names this moment: a place in the recording, and a state for [`Reset`] to return to.
    pub struct Mark {
        /// From 1 to 255 bytes. A name that is used again stands for the later state.
        #[schemars(length(min = 1, max = 255))]
        name: String,
    }
    optional {
        /// For the debrief, up to 10,000 bytes.
        #[schemars(length(max = 10_000))]
        note: String,
    }

    /// Returns to an earlier state. The engine's clock, the recording and the marks go on.
    pub struct Reset {}
    optional {
        /// The name of a [`Mark`]; by default the start.
        to: String,
    }
}
