//! The options of `vizir serve`. Each is also a key of its settings file.

use super::recordings::RecordingArgs;
use crate::cli::{
    console::Console,
    logging::LogArgs,
    options::{ContentArgs, DrawingArgs, ScreenArgs, existing_path},
    settings_file::Invocation,
};
use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
};
use vizir::{Error, ErrorKind, Links, Result, SceneSource};
use vizir_formats::SourceLocation;

/// The TCP port that is used if no other input is named.
const DEFAULT_PORT: u16 = 7400;

/// The environment variable for the token, which on the command line would show in any list of processes.
const TOKEN: &str = "VIZIR_TOKEN";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A settings file (.toml), a .scene.xml file, a folder that holds exactly one, or a model file
    #[arg(value_name = "SCENE")]
    scene: Option<PathBuf>,
    /// A TOML file of settings, whose keys are `scene`, `token` and the names of these flags; a flag overrides its key
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out this key of the settings file, as in --without fullscreen; may be repeated
    #[arg(long, value_name = "KEY", requires = "config")]
    without: Vec<String>,
    #[command(flatten)]
    content: ContentArgs,
    /// Read commands from stdin and reply on stdout, until the input ends
    #[arg(long)]
    stdio: bool,
    /// Take clients on this TCP port or HOST:PORT; any host but loopback needs a token in VIZIR_TOKEN
    /// [default with no other input: 127.0.0.1:7400]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The folder for snapshots and for the record command, which a network client cannot leave
    #[arg(long, value_name = "DIR", default_value = ".", value_parser = existing_path())]
    pub output: PathBuf,
    /// Let time pass only by the step command
    #[arg(long)]
    lockstep: bool,
    /// The most frames a second [default: the monitor's, else 60]
    #[arg(long, value_name = "R", value_parser = rate)]
    pub rate: Option<f64>,
    /// Start with a view of the whole scene, whatever its cameras
    #[arg(long, conflicts_with = "follow")]
    pub fit: bool,
    /// Open no window
    #[arg(long)]
    pub headless: bool,
    /// Fill the monitor
    #[arg(long, conflicts_with = "headless")]
    pub fullscreen: bool,
    /// Start with the frame-time graph, which F3 shows and hides
    #[arg(long)]
    pub frame_graph: bool,
    #[command(flatten)]
    pub recording: RecordingArgs,
    #[command(flatten)]
    pub logs: LogArgs,
    #[command(flatten)]
    pub screens: ScreenArgs,
    /// Show the observer's view in a second window or, with --follow and no --screens, in the only one
    #[arg(long, help_heading = "Screens")]
    observer: bool,
    /// Let other displays follow this one
    #[arg(long, help_heading = "Screens")]
    lead: bool,
    /// Show the frames of the display that leads at this address
    #[arg(long, value_name = "ADDR", value_parser = address, help_heading = "Screens")]
    #[arg(conflicts_with_all = ["lead", "cigi", "record", "recordings", "lockstep"])]
    follow: Option<SocketAddr>,
    /// Take CIGI 3.3 on this UDP port or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address, help_heading = "CIGI")]
    cigi: Option<SocketAddr>,
    /// Answer to this address, and accept only its machine [default: the sender]
    #[arg(long, value_name = "ADDR", value_parser = address, requires = "cigi", help_heading = "CIGI")]
    cigi_host: Option<SocketAddr>,
    /// The view to show [default: the first that the host names]
    #[arg(long, value_name = "ID", requires = "cigi", help_heading = "CIGI")]
    cigi_view: Option<u16>,
    /// Where the scene's origin lies, in degrees and metres
    #[arg(long, value_name = "LAT,LON,ALT", default_value = "0,0,0", value_parser = origin)]
    #[arg(allow_hyphen_values = true, help_heading = "CIGI")]
    origin: [f64; 3],
    /// The .entities.xml file that maps entity types to scenes; its folder counts as content
    #[arg(long, value_name = "FILE", value_parser = existing_path(), help_heading = "CIGI")]
    pub entities: Option<PathBuf>,
    #[command(flatten)]
    pub drawing: DrawingArgs,
}

impl Args {
    /// The scene, which only a settings file or `doctor` can have left out.
    pub fn source(&self) -> Result<SceneSource> {
        let no_scene = || {
            let file = self.config.as_deref().map(SourceLocation::path).unwrap_or_default();
            file.error("no scene is named; add a line such as scene = 'plant.fbx'").with_kind(ErrorKind::InvalidInput)
        };
        let mut source = self.content.source(self.scene.as_deref().ok_or_else(no_scene)?);
        let entities_folder = self.entities.as_deref().and_then(Path::parent);
        source.content.extend(entities_folder.map(|folder| Path::new(".").join(folder)));
        Ok(source)
    }

    /// Whether a scene or a settings file is named.
    pub fn names_display(&self) -> bool {
        self.scene.is_some() || self.config.is_some()
    }

    pub fn server_config(&self, invocation: &Invocation, console: Console) -> Result<Links> {
        let mut config = self.links(invocation);
        expect_token(&config)?;
        if !self.output.is_dir() {
            let cause = format!("{}: the output folder does not exist", self.output.display());
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        }
        config.screens = self.screens.read(console)?;
        Ok(config)
    }

    /// The server's configuration, with nothing checked and no screens.
    pub fn links(&self, invocation: &Invocation) -> Links {
        let mut config = Links::default();
        let needs_port = self.lead || !self.stdio && self.cigi.is_none() && self.follow.is_none();
        config.listen = self.listen.or(needs_port.then_some((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into()));
        config.token = std::env::var(TOKEN).ok().or_else(|| invocation.token.clone());
        config.recordings.clone_from(&self.recording.recordings);
        config.stdio = self.stdio;
        config.output.clone_from(&self.output);
        config.lockstep = self.lockstep;
        config.rate = self.rate.unwrap_or(config.rate);
        config.observer = self.observer;
        config.lead = self.lead;
        config.follow = self.follow;
        config.cigi = self.cigi;
        config.cigi_host = self.cigi_host;
        config.cigi_view = self.cigi_view;
        config.origin = self.origin;
        config.entities.clone_from(&self.entities);
        config
    }
}

/// Refuses an address that other machines can reach, unless there is a token.
pub fn expect_token(config: &Links) -> Result<()> {
    let public_address = config.listen.filter(|address| !address.ip().to_canonical().is_loopback());
    match (public_address, config.token.as_deref()) {
        (_, Some("")) => Err(Error::new(format!("the token is empty; set {TOKEN} to a secret, or unset it"))),
        (Some(address), None) => Err(Error::new(format!(
            "other machines can reach {address}, so set a token in {TOKEN} or in the settings file"
        ))),
        _ => Ok(()),
    }
}

fn rate(word: &str) -> Result<f64, &'static str> {
    word.parse().ok().filter(|rate| (1.0..=1000.0).contains(rate)).ok_or("it must be 1 to 1000 frames a second")
}

fn address(word: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = word.trim_start_matches(':').parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = word.to_socket_addrs().map_err(|error| format!("it must be a port, or HOST:PORT ({error})"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}

fn origin(word: &str) -> Result<[f64; 3], &'static str> {
    let numbers: Option<Vec<f64>> = word.split(',').map(|number| number.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[latitude, longitude, altitude])
            if latitude.abs() <= 90.0 && longitude.abs() <= 180.0 && altitude.abs() <= 1e6 =>
        {
            Ok([latitude, longitude, altitude])
        }
        Some([_, _, _]) => Err("it must be a latitude to 90, a longitude to 180, and an altitude to 1000000"),
        _ => Err("it must be three numbers, such as 55.75,37.62,150"),
    }
}
