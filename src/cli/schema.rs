//! `vizir schema`.

use crate::cli::console;
use vizir::{Command, Event, Reply, Result};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Args {
    /// Only this command, such as set
    #[arg(value_name = "COMMAND")]
    cmd: Option<String>,
    /// The replies
    #[arg(long)]
    reply: bool,
    /// The events
    #[arg(long)]
    event: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let schema = match args {
        Args { cmd: Some(cmd), .. } => Command::schema_of(cmd)?,
        Args { reply: true, .. } => Reply::schema(),
        Args { event: true, .. } => Event::schema(),
        _ => Command::schema(),
    };
    console::print([format!("{schema:#}")])
}
