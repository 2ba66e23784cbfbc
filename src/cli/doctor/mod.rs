//! `vizir doctor`: checks what `serve` needs of a machine, with `serve`'s own settings, and changes nothing.

mod content;
mod ffmpeg;
mod finding;
mod folders;
mod graphics;
mod monitors;
mod ports;
mod test_picture;

use crate::cli::{
    console::{self, Console},
    logging::LogFolder,
    machine,
    options::new_path,
    serve,
    settings_file::Invocation,
};
use finding::{Finding, Verdict};
use std::path::PathBuf;
use vizir::{Error, Result};
use vizir_formats::safe_write;

/// How many of the log's last lines a report has.
const LOG_LINES: usize = 200;

/// The prefixes of the variables that steer the choice of a display, a driver or an adapter. None holds a secret.
const VARIABLES: [&str; 7] =
    ["DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "WGPU_", "VK_", "VIZIR_LOG", "VIZIR_SOFTWARE_TUNING"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Also write the findings to this file, with the settings and the end of the log, to send to support
    #[arg(long, value_name = "FILE", value_parser = new_path())]
    report: Option<PathBuf>,
    /// Save the test picture as this .png file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    display: serve::Args,
}

/// Prints each finding as it comes, so that a driver that hangs or crashes shows where.
#[derive(Default)]
struct Examination {
    text: String,
    failures: usize,
    warnings: usize,
}

impl Examination {
    fn say(&mut self, line: &str) -> Result<()> {
        self.text.extend([line, "\n"]);
        console::print([line])
    }

    fn add(&mut self, subject: &str, findings: impl IntoIterator<Item = Finding>) -> Result<()> {
        findings.into_iter().try_for_each(|finding| {
            self.failures += usize::from(finding.verdict == Verdict::Failure);
            self.warnings += usize::from(finding.verdict == Verdict::Warning);
            self.say(&finding.lines(subject))
        })
    }
}

pub fn run(args: &Args, invocation: &Invocation, console: Console) -> Result<()> {
    let display = &args.display;
    let links = display.links(invocation);
    let mut examination = Examination::default();
    examination.say(&machine::program())?;
    examination
        .add("settings", invocation.faults.iter().map(|fault| Finding::failure(fault, "Correct the settings file.")))?;
    let (gpu, adapter) = graphics::adapter();
    examination.add("adapter", [adapter])?;
    examination
        .add("picture", graphics::picture(gpu.as_ref(), &display.drawing.settings(), args.picture.as_deref()))?;
    examination.add("content", content::check(display, &links, gpu.as_ref(), invocation.faults.is_empty(), console))?;
    // The monitors' check opens a device of its own.
    let has_adapter = gpu.map(drop).is_some();
    examination.add("monitors", monitors::check(display, has_adapter, console))?;
    examination.add("ports", ports::check(&links))?;
    examination.add("folders", folders::check(display))?;
    examination.add("ffmpeg", [ffmpeg::check()])?;
    let summary = format!("failures: {}, warnings: {}", examination.failures, examination.warnings);
    examination.say(&summary)?;
    if let Some(path) = &args.report {
        let text = report(&examination.text, invocation, display.logs.folder());
        // The token is never logged, but a client may have put it where an error quoted it.
        let text = links
            .token
            .iter()
            .filter(|token| !token.is_empty())
            .fold(text, |text, token| text.replace(token, "(token)"));
        safe_write::write(path, text.as_bytes()).map_err(console::failed(path, "write it"))?;
    }
    match examination.failures {
        0 => Ok(()),
        _ => Err(Error::new("this machine cannot run the display as it is set up")),
    }
}

fn report(findings: &str, invocation: &Invocation, logs: Option<LogFolder>) -> String {
    let variables = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    let mut variables: Vec<_> =
        variables.filter(|line| VARIABLES.iter().any(|prefix| line.starts_with(prefix))).collect();
    variables.sort();
    // Just after a rotation, the newest file has few lines.
    let files = logs.iter().flat_map(|logs| [logs.file(1), logs.file(0)]);
    let log: String = files.flat_map(std::fs::read).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    let log: Vec<&str> = log.lines().collect();
    let sections = [
        ("Settings", invocation.settings.join("\n")),
        ("Environment", variables.join("\n")),
        ("End of the log", log[log.len().saturating_sub(LOG_LINES)..].join("\n")),
    ];
    sections.iter().fold(findings.into(), |text: String, (title, lines)| format!("{text}\n== {title} ==\n{lines}\n"))
}
