//! The options of `vizir serve`.

use crate::cli::{
    console::Console,
    options::{ScreenArgs, existing_path, new_path},
};
use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
};
use vizir::{Error, ErrorKind, Links, Result};

/// The TCP port that is used if no other input is named.
const DEFAULT_PORT: u16 = 7400;

/// The environment variable for the token, which on the command line would show in any list of processes.
const TOKEN: &str = "VIZIR_TOKEN";

#[derive(clap::Args)]
pub struct Args {
    /// Read commands from stdin and reply on stdout, until the input ends
    #[arg(long)]
    stdio: bool,
    /// Take clients on this TCP port or HOST:PORT; any host but loopback needs a token in VIZIR_TOKEN
    /// [default with no other input: 127.0.0.1:7400]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The folder for snapshots and for the record command, which a network client cannot leave
    #[arg(long, value_name = "DIR", default_value = ".", value_parser = existing_path())]
    output: PathBuf,
    /// Let time pass only by the step command
    #[arg(long)]
    lockstep: bool,
    /// The most frames a second [default: the monitor's, else 60]
    #[arg(long, value_name = "R")]
    pub rate: Option<f64>,
    /// Keep the exercise in this new file, for play and render with --replay
    #[arg(long, value_name = "FILE", value_parser = new_path())]
    pub record: Option<PathBuf>,
    /// Start with a view of the whole scene, whatever its cameras
    #[arg(long, conflicts_with = "follow")]
    pub fit: bool,
    /// Open no window
    #[arg(long)]
    pub headless: bool,
    /// Fill the monitor
    #[arg(long, conflicts_with = "headless")]
    pub fullscreen: bool,
    #[command(flatten)]
    screens: ScreenArgs,
    /// Show the observer's view in a second window or, with --follow and no --screens, in the only one
    #[arg(long, help_heading = "Screens")]
    observer: bool,
    /// Let other displays follow this one
    #[arg(long, help_heading = "Screens")]
    lead: bool,
    /// Show the frames of the display that leads at this address
    #[arg(long, value_name = "ADDR", value_parser = address, help_heading = "Screens")]
    #[arg(conflicts_with_all = ["lead", "cigi", "record", "lockstep"])]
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
}

impl Args {
    pub fn server_config(&self, console: Console) -> Result<Links> {
        let mut config = Links::default();
        let needs_port = self.lead || !self.stdio && self.cigi.is_none() && self.follow.is_none();
        config.listen = self.listen.or(needs_port.then_some((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into()));
        config.token = std::env::var(TOKEN).ok();
        let public_address = config.listen.filter(|address| !address.ip().to_canonical().is_loopback());
        if let (Some(address), None) = (public_address, &config.token) {
            return Err(Error::new(format!("other machines can reach {address}, so set a token in {TOKEN}")));
        } else if !self.output.is_dir() {
            let cause = format!("{}: the output folder does not exist", self.output.display());
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        }
        config.stdio = self.stdio;
        config.output.clone_from(&self.output);
        config.lockstep = self.lockstep;
        config.rate = self.rate.unwrap_or(config.rate);
        config.screens = self.screens.read(console)?;
        config.observer = self.observer;
        config.lead = self.lead;
        config.follow = self.follow;
        config.cigi = self.cigi;
        config.cigi_host = self.cigi_host;
        config.cigi_view = self.cigi_view;
        config.origin = self.origin;
        config.entities.clone_from(&self.entities);
        Ok(config)
    }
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
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("it must be three numbers, such as 55.75,37.62,150")
}
