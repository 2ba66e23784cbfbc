//! Writes the spans and events of the library, and wgpu's log, to stderr or to a folder.

mod folder;
mod writer;

pub use folder::LogFolder;
pub use writer::flush;

use super::{console, options::existing_path};
use std::{backtrace::Backtrace, fmt::Display, path::PathBuf};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt::{self, format::FmtSpan},
    layer::SubscriberExt,
};
use vizir::{Error, Gpu, Result};

/// The filter that holds where no `--log` is given.
const VARIABLE: &str = "VIZIR_LOG";

/// The target of what tells how the process started and ended.
const FACTS: &str = "vizir::process";

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogArgs {
    /// Log to vizir.log in this folder, and not to stderr; older lines move on to vizir.1.log and so on
    #[arg(long, value_name = "DIR", value_parser = existing_path())]
    log_folder: Option<PathBuf>,
    /// The size of a log file, in megabytes
    #[arg(long, value_name = "MB", default_value = "10", requires = "log_folder")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    log_size: u32,
    /// How many log files are kept
    #[arg(long, value_name = "N", default_value = "5", requires = "log_folder")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..=i64::from(folder::MAX_FILES)))]
    log_files: u32,
}

impl LogArgs {
    pub fn folder(&self) -> Option<LogFolder> {
        Some(LogFolder {
            path: self.log_folder.clone()?,
            file_size: u64::from(self.log_size) * 1_000_000,
            files: self.log_files,
        })
    }
}

pub fn parse_filter(text: &str) -> Result<Targets, String> {
    // `Targets` takes any other word for a module, so that a misspelt level would log nothing and say nothing.
    if let Some(word) = text.split(',').find(|part| !part.contains('=') && part.parse::<LevelFilter>().is_err()) {
        return Err(format!("\"{word}\" is neither MODULE=LEVEL nor a level: off, error, warn, info, debug or trace"));
    }
    text.parse::<Targets>().map_err(|error| error.to_string())
}

/// With no folder, and no filter here or in the environment, nothing is logged.
pub fn start(filter: Option<Targets>, folder: Option<LogFolder>) -> Result<()> {
    let from_environment = || {
        let text = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())?;
        Some(parse_filter(&text).map_err(|cause| Error::new(cause).context(VARIABLE)))
    };
    let filter = filter.map(Ok).or_else(from_environment).transpose();
    match (folder, filter) {
        // A folder gets the error of a bad filter too.
        (Some(folder), filter) => start_in(folder, filter.clone().unwrap_or_default()).and(filter.map(drop)),
        (None, filter) => filter?.map_or(Ok(()), start_on_stderr),
    }
}

fn start_on_stderr(filter: Targets) -> Result<()> {
    // A span is written when it closes, with the time that it took.
    let lines =
        fmt::layer().with_writer(std::io::stderr).with_timer(fmt::time::uptime()).with_span_events(FmtSpan::CLOSE);
    let filter = filter.with_target(console::LOG_TARGET, LevelFilter::OFF);
    install(tracing_subscriber::registry().with(filter).with(lines.log_internal_errors(false)))
}

fn start_in(folder: LogFolder, filter: Option<Targets>) -> Result<()> {
    let by_default = || Targets::new().with_default(LevelFilter::WARN).with_target("vizir", LevelFilter::INFO);
    let always = [console::LOG_TARGET, FACTS].map(|target| (target, LevelFilter::INFO));
    let filter = filter.unwrap_or_else(by_default).with_targets(always);
    writer::start(folder);
    let lines = fmt::layer().with_writer(|| writer::Queue).with_span_events(FmtSpan::CLOSE);
    install(tracing_subscriber::registry().with(filter).with(lines.log_internal_errors(false)))?;
    log_panics();
    Ok(())
}

fn install(subscriber: impl tracing::Subscriber + Send + Sync) -> Result<()> {
    tracing::subscriber::set_global_default(subscriber).map_err(Error::new)?;
    Gpu::forward_log();
    Ok(())
}

/// The hook that hides the panics of a lost device is set later, so those never come here.
fn log_panics() {
    let earlier = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!(target: FACTS, "Vizir {panic}\n{}", Backtrace::force_capture());
        flush();
        earlier(panic);
    }));
}

/// Logs what support needs to know of this run. A log folder gets it at any level.
pub fn fact(text: impl Display) {
    tracing::info!(target: FACTS, "{text}");
}
