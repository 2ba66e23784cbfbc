//! Reads the command line, and the settings file that `serve` and `doctor` take.
//!
//! The file has no schema of its own. Its keys are looked up among clap's arguments of `serve`, and become flags that
//! clap parses. So every flag is a key, with the same values, limits and conflicts.

mod document;
mod entry;

use clap::{Arg, ArgMatches, Command, Parser, builder::Resettable, parser::ValueSource};
use document::Document;
use entry::{Entry, Schema, TOKEN};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};
use vizir::Error;

/// The subcommands that take the file. The first one's flags are its keys.
const SUBCOMMANDS: [&str; 2] = ["serve", "doctor"];

/// What is known of a run of `serve` or `doctor` besides its parsed options.
#[derive(Default)]
pub struct Invocation {
    /// The settings in force, as flags. The token is never among them.
    pub settings: Vec<String>,
    /// The file's token.
    pub token: Option<String>,
    /// What is wrong with the file. The options hold its other keys, so that these can reach its log.
    pub faults: Vec<Error>,
}

/// Bad usage, `--help` and `--version` end the process.
pub fn parse<Cli: Parser>(arguments: Vec<OsString>) -> (Cli, Invocation) {
    // What a flag requires may be in the file.
    let relax = |arg: Arg| arg.requires(Resettable::Reset);
    let lenient =
        SUBCOMMANDS.iter().fold(Cli::command(), |cli, name| cli.mut_subcommand(name, |it| it.mut_args(relax)));
    let matches = lenient.get_matches_from(&arguments);
    let Some((name, given)) = matches.subcommand().filter(|(name, _)| SUBCOMMANDS.contains(name)) else {
        return (Cli::parse_from(arguments), Invocation::default());
    };
    let mut cli = Cli::command();
    cli.build();
    let subcommand = |name| cli.find_subcommand(name).expect("it is a subcommand");
    let mut entries = given_entries(subcommand(name), given);
    let mut invocation = Invocation::default();
    if let Some(file) = named_file(subcommand(name), &mut entries) {
        let without: Vec<&str> =
            given.get_many::<String>("without").into_iter().flatten().map(String::as_str).collect();
        let from_file = read(&file, &Schema::new(subcommand(SUBCOMMANDS[0])), &entries, &without, &mut invocation);
        entries.extend(from_file);
    }
    // Only the scene is positional, and it comes last.
    entries.sort_by_key(|entry| entry.arg.is_positional());
    let words: Vec<OsString> = entries.iter().flat_map(Entry::words).collect();
    invocation.settings = words.iter().filter(|word| *word != "--").map(|word| word.to_string_lossy().into()).collect();
    (Cli::parse_from(arguments.into_iter().take(1).chain([name.into()]).chain(words)), invocation)
}

/// What the command line itself says.
fn given_entries<'a>(subcommand: &'a Command, given: &ArgMatches) -> Vec<Entry<'a>> {
    let is_given = |arg: &&Arg| {
        given.ids().any(|id| id == arg.get_id())
            && given.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let entry = |arg: &'a Arg| {
        Entry::new(arg, given.get_raw(arg.get_id().as_str()).into_iter().flatten().map(OsString::from).collect())
    };
    subcommand.get_arguments().filter(is_given).map(entry).collect()
}

/// Returns the settings file. One that is named in the scene's place becomes the value of `--config`.
fn named_file<'a>(subcommand: &'a Command, entries: &mut [Entry<'a>]) -> Option<PathBuf> {
    let is_toml = |path: &OsString| Path::new(path).extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    if let Some(config) = entries.iter().find(|entry| entry.key() == "config") {
        return config.values.first().map(PathBuf::from);
    }
    let scene = entries.iter_mut().find(|entry| entry.key() == "scene" && entry.values.iter().any(is_toml))?;
    scene.arg = subcommand.get_arguments().find(|arg| arg.get_id() == "config")?;
    scene.values.first().map(PathBuf::from)
}

/// Returns the file's settings that hold beside those `given` on the command line.
fn read<'a>(
    file: &Path,
    schema: &Schema<'a>,
    given: &[Entry],
    without: &[&str],
    invocation: &mut Invocation,
) -> Vec<Entry<'a>> {
    let Document { items, folder, mut faults } = Document::read(file);
    faults.extend(
        without
            .iter()
            .filter(|key| **key != TOKEN)
            .filter_map(|key| Some(schema.find(key).err()?.context("--without"))),
    );
    let mut entries = Vec::new();
    for item in items {
        if item.key == TOKEN {
            let token = item.text().map_err(|fault| faults.push(fault)).ok();
            invocation.token = token.filter(|_| !without.contains(&TOKEN));
        } else {
            entries.extend(schema.entry(&item, &folder).map_err(|fault| faults.push(fault)).ok().flatten());
        }
    }

    let stated: Vec<&str> = entries.iter().map(Entry::key).collect();
    let is_overridden = |entry: &Entry| {
        without.contains(&entry.key())
            || given.iter().any(|flag| flag.key() == entry.key() || schema.conflict(flag, entry))
    };
    entries.retain(|entry| !is_overridden(entry));
    let mut kept: Vec<Entry> = Vec::new();
    for entry in entries {
        match kept.iter().find(|earlier| schema.conflict(earlier, &entry)) {
            Some(earlier) => {
                faults.push(entry.error(format!("{} cannot be used with {}; remove one", entry.key(), earlier.key())))
            }
            None => kept.push(entry),
        }
    }

    // What only refines a key that was overridden or left out, as `screen` does `screens`, goes with it.
    let present: Vec<&str> = given.iter().chain(&kept).map(Entry::key).collect();
    let has_faults = !faults.is_empty();
    kept.retain(|entry| {
        let Some(missing) = entry.needs.iter().find(|key| !present.contains(key)) else { return true };
        // The key that it needs may be the one at fault.
        if !stated.contains(missing) && !has_faults {
            faults.push(entry.error(format!("{} needs {missing}; add that key, or remove this one", entry.key())));
        }
        false
    });
    kept.extend(schema.default_paths(&folder).filter(|entry| !present.contains(&entry.key())));
    faults.sort_by_key(Error::line);
    invocation.faults = faults;
    kept
}
