//! The options that choose screens.

use crate::cli::console::Console;
use std::path::PathBuf;
use vizir::{Error, ErrorKind, Result, Screen};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Screens")]
pub struct ScreenArgs {
    /// A .screens.xml file, which gives each screen's corners and the eye, or the .mpcdi file of calibrated projectors
    #[arg(long, value_name = "FILE")]
    screens: Option<PathBuf>,
    /// Only this screen of the file; may be repeated
    #[arg(long, value_name = "NAME", requires = "screens")]
    screen: Vec<String>,
}

impl ScreenArgs {
    pub fn read(&self, console: Console) -> Result<Vec<Screen>> {
        let Some(path) = &self.screens else { return Ok(Vec::new()) };
        let (all, warnings) = Screen::read_all(path)?;
        console.warn(&warnings);
        let named = |name: &String| {
            let names = vizir_formats::listing(all.iter().map(Screen::name));
            let unknown = || {
                Error::new(format!("{}: no screen \"{name}\"; there are: {names}", path.display()))
                    .with_kind(ErrorKind::NotFound)
            };
            all.iter().find(|screen| screen.name() == name).cloned().ok_or_else(unknown)
        };
        if self.screen.is_empty() { Ok(all) } else { self.screen.iter().map(named).collect() }
    }
}
