//! Chooses the takes that play on the scene's clock, and joins their channels into tracks.
//!
//! Takes compete if they drive one target at the same time with different curves. The one that the user names goes
//! first, then the file's active one, then the others in order; each plays unless it competes with one that does.

use super::{
    Take,
    channels::{Channel, Channels},
    grid::Span,
    track::Track,
};
use crate::{
    limits,
    names::{self, UniqueNames},
    source::{NodeTree, Optics, Property, SourceScene},
};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, hash::Hash};
use vizir_formats::{ErrorKind, Result, SourceLocation, listing};

/// The name of a take that has none.
const DEFAULT_NAME: &str = "animation";

/// The tracks of one type of target, in the order in which they were added.
pub struct TrackSet<'a, T, V> {
    pub tracks: Vec<Track<'a, T, V>>,
    indices: FxHashMap<&'a T, usize>,
}

impl<T, V> Default for TrackSet<'_, T, V> {
    fn default() -> Self {
        Self { tracks: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<'a, T: Eq + Hash, V> TrackSet<'a, T, V> {
    pub fn get(&self, target: &T) -> Option<&Track<'a, T, V>> {
        self.indices.get(target).map(|&index| &self.tracks[index])
    }

    fn competes_with(&self, channels: &[Channel<T, V>], span: Span) -> bool {
        channels.iter().any(|it| self.get(&it.target).is_some_and(|track| track.competes_with(it, span)))
    }

    /// With no span, a channel is added only if its target has no track.
    fn add(&mut self, channels: &'a [Channel<'a, T, V>], span: Option<Span>) {
        for channel in channels {
            match (self.indices.entry(&channel.target), span) {
                (Entry::Occupied(entry), Some(span)) => self.tracks[*entry.get()].insert(channel, span),
                (Entry::Occupied(_), None) => {}
                (Entry::Vacant(entry), _) => {
                    entry.insert(self.tracks.len());
                    self.tracks.push(Track::new(channel, span.unwrap_or(Span::EMPTY)));
                }
            }
        }
    }
}

/// The tracks of one clip.
#[derive(Default)]
pub struct Tracks<'a> {
    pub transforms: TrackSet<'a, Vec<usize>, DAffine3>,
    pub properties: TrackSet<'a, Property, DVec3>,
    pub optics: TrackSet<'a, usize, Optics>,
}

impl<'a> Tracks<'a> {
    pub fn of(channels: &'a Channels<'a>) -> Self {
        let mut tracks = Self::default();
        tracks.add(channels, None);
        tracks
    }

    fn competes_with(&self, channels: &Channels, span: Span) -> bool {
        self.transforms.competes_with(&channels.transforms, span)
            || self.properties.competes_with(&channels.properties, span)
            || self.optics.competes_with(&channels.optics, span)
    }

    fn add(&mut self, channels: &'a Channels<'a>, span: Option<Span>) {
        self.transforms.add(&channels.transforms, span);
        self.properties.add(&channels.properties, span);
        self.optics.add(&channels.optics, span);
    }
}

/// What was decided of a take.
pub struct TakeChoice {
    /// Unique among the takes.
    pub name: String,
    pub stated_span: Option<Span>,
    /// The stated span, else that of its keys.
    pub span: Span,
    pub plays: bool,
}

/// What plays on the scene's clock.
pub struct Timeline<'a> {
    pub tracks: Tracks<'a>,
    /// One for each take.
    pub choices: Vec<TakeChoice>,
    /// How far repeating curves run: over all keys that play, and all that the file states of its timeline.
    pub whole: Span,
}

impl<'a> Timeline<'a> {
    pub fn choose(
        scene: &SourceScene,
        takes: &'a [Take<'a>],
        loose: &'a Channels<'a>,
        range: Option<[f64; 2]>,
        wanted: Option<&str>,
    ) -> Result<Self> {
        if let Some(take) = takes.get(limits::CLIPS) {
            return Err(take.place.limit_error(format!("the file is past the limit of {} clips", limits::CLIPS)));
        }
        let fps = scene.fps;
        let key_span =
            |channels: &Channels| channels.keys().map(|keys| Span::of_keys(keys, fps)).fold(Span::EMPTY, Span::union);
        let mut names = UniqueNames::default();
        let undecided = |take: &Take| {
            let stated_span = Span::stated(take.range, fps);
            let name = names.name(if take.name.is_empty() { DEFAULT_NAME } else { &take.name });
            TakeChoice {
                name,
                stated_span,
                span: stated_span.unwrap_or_else(|| key_span(&take.channels)),
                plays: false,
            }
        };
        let mut choices: Vec<_> = takes.iter().map(undecided).collect();
        let wanted = wanted.map(|name| find(name, &choices, &scene.nodes[NodeTree::ROOT].place)).transpose()?;
        let mut order: Vec<usize> = (0..takes.len()).collect();
        order.sort_by_key(|&take| (Some(take) != wanted, !takes[take].is_active));

        let mut tracks = Tracks::default();
        let mut whole = Span::stated(range, fps).unwrap_or(Span::EMPTY).union(key_span(loose));
        for take in order {
            let (channels, choice) = (&takes[take].channels, &mut choices[take]);
            // One range of a timeline may start where the one before it ends. A take with no keys is a pose at 0.
            let start = if choice.span == Span::EMPTY { 0.0 } else { choice.span.start };
            let claimed = Span { start, end: start.max(choice.span.end - 0.5 / fps) };
            choice.plays = !tracks.competes_with(channels, claimed);
            if choice.plays {
                tracks.add(channels, Some(claimed));
                whole = whole.union(choice.span).union(key_span(channels));
            }
        }
        tracks.add(loose, None);
        Ok(Self { tracks, choices, whole })
    }
}

fn find(name: &str, choices: &[TakeChoice], file: &SourceLocation) -> Result<usize> {
    choices.iter().position(|choice| choice.name == name).ok_or_else(|| {
        let known = match choices {
            [] => "the file has no named clips".into(),
            _ => format!("the file has: {}", listing(choices.iter().map(|choice| &choice.name))),
        };
        file.error(format!("no clip is named \"{}\"; {known}", names::abridged(name))).with_kind(ErrorKind::NotFound)
    })
}
