//! A server's configuration.

use crate::engine::Screen;
use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

/// The configuration of a [`Server`](crate::Server). Start from the default, which opens no connection, and set
/// what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "ServerConfig")]
pub struct Links {
    /// Whether JSON lines are read from stdin and answered on stdout. The server then ends with the input.
    pub stdio: bool,
    /// Where clients connect for JSON lines. Any address but loopback needs a token.
    pub listen: Option<SocketAddr>,
    /// The secret that a client must send first, and that a follower sends to its leader.
    pub token: Option<String>,
    /// The base folder of the paths of `snapshot` and `record`, which a network client cannot leave; `.` by default.
    pub output: PathBuf,
    /// The folder that takes the place of `output` for `record`.
    pub recordings: Option<PathBuf>,
    /// Whether time passes only by the `step` command.
    pub lockstep: bool,
    /// The most frames a second; 60 by default.
    pub rate: f64,
    /// The screens that each frame is drawn for. With none, it has one picture.
    pub screens: Vec<Screen>,
    /// Whether each frame has the observer's picture, after the others. A follower that has no `screens` then draws no other,
    /// and its leader does not wait for it.
    pub observer: bool,
    /// Whether other displays may follow this one, at `listen`.
    pub lead: bool,
    /// The display whose frames this one shows. Its own clients can then only send queries.
    pub follow: Option<SocketAddr>,
    /// Where CIGI datagrams are received.
    pub cigi: Option<SocketAddr>,
    /// Where CIGI answers go. Only that machine's datagrams are then accepted. By default the last sender is answered.
    pub cigi_host: Option<SocketAddr>,
    /// The CIGI view that is shown. By default it is the first that the host names.
    pub cigi_view: Option<u16>,
    /// The latitude, longitude and altitude of the scene's origin.
    pub origin: [f64; 3],
    /// The `.entities.xml` file that maps CIGI's numbers to scenes.
    pub entities: Option<PathBuf>,
}

impl Links {
    /// Whether the observer's picture is the only one.
    pub fn is_observer_alone(&self) -> bool {
        self.observer && self.follow.is_some() && self.screens.is_empty()
    }

    /// The base folder of the paths of `record`.
    pub(super) fn recordings_folder(&self) -> &Path {
        self.recordings.as_ref().unwrap_or(&self.output)
    }
}

impl Default for Links {
    fn default() -> Self {
        Self {
            stdio: false,
            listen: None,
            token: None,
            output: ".".into(),
            recordings: None,
            lockstep: false,
            rate: 60.0,
            screens: Vec::new(),
            observer: false,
            lead: false,
            follow: None,
            cigi: None,
            cigi_host: None,
            cigi_view: None,
            origin: [0.0; 3],
            entities: None,
        }
    }
}
