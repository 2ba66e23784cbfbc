//! Writes the spans and events of the library, and wgpu's log, to stderr.

use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt::{self, format::FmtSpan},
    layer::SubscriberExt,
};
use vizir::{Error, Gpu, Result};

/// The filter that holds where no `--log` is given.
const VARIABLE: &str = "VIZIR_LOG";

pub fn parse_filter(text: &str) -> Result<Targets, String> {
    // `Targets` takes any other word for a module, so that a misspelt level would log nothing and say nothing.
    if let Some(word) = text.split(',').find(|part| !part.contains('=') && part.parse::<LevelFilter>().is_err()) {
        return Err(format!("\"{word}\" is neither MODULE=LEVEL nor a level: off, error, warn, info, debug or trace"));
    }
    text.parse::<Targets>().map_err(|error| error.to_string())
}

/// With no filter, here or in the environment, nothing is logged.
pub fn start(filter: Option<Targets>) -> Result<()> {
    let from_environment = || {
        let text = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())?;
        Some(parse_filter(&text).map_err(|cause| Error::new(cause).context(VARIABLE)))
    };
    let Some(filter) = filter.map(Ok).or_else(from_environment).transpose()? else { return Ok(()) };
    // A span is written when it closes, with the time that it took.
    let lines =
        fmt::layer().with_writer(std::io::stderr).with_timer(fmt::time::uptime()).with_span_events(FmtSpan::CLOSE);
    let subscriber = tracing_subscriber::registry().with(filter).with(lines.log_internal_errors(false));
    tracing::subscriber::set_global_default(subscriber).map_err(Error::new)?;
    Gpu::forward_log();
    Ok(())
}
