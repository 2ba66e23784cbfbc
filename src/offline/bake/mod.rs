//! Radiosity, baked into a light map and a grid of probes. It needs no GPU.
//!
//! `inputs` picks what stands still, `atlas` and `unwrap` lay that out in texels, and `sites` finds each texel's place
//! in the scene. `radiosity` lights the sites with the rays of `gather`, `seals` stops leaks, `seams` joins the charts, and
//! `probes` measures the space between. Each ray depends on its site alone, so any number of cores gives one result.

mod atlas;
mod attach;
mod exposure;
mod finish;
mod gather;
mod inputs;
mod journal;
mod probes;
mod radiosity;
mod seals;
mod seams;
mod sites;
mod space;
mod unwrap;

pub use attach::attach;

use crate::scene::load::Loaded;
use atlas::Atlas;
use gather::Sources;
use inputs::Inputs;
use journal::{Halt, Journal};
use radiosity::{LINKS, Radiosity};
use sites::Sites;
use space::Space;
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};
use vizir_formats::{
    Error, Result, SourceLocation, Warning,
    bake::{self, Bake, Placement, checksum},
    safe_write,
};

const RAYS: std::ops::RangeInclusive<u32> = 16..=65_536;

/// How [`bake`](crate::bake) works. Start from the default and set what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakeOptions {
    /// The width of a texel, in metres. By default it is 0.05, or as much as keeps the count near 400,000.
    pub texel: Option<f64>,
    /// The rays of each texel, from 16 to 65,536; 128 by default. More take longer and leave less noise.
    pub rays: u32,
    /// The names of nodes that the application will move or switch. They are left out, with all below them.
    pub moving: Vec<String>,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self { texel: None, rays: 128, moving: Vec::new() }
    }
}

impl BakeOptions {
    /// As the command line has them.
    fn flags(&self) -> String {
        let texel = self.texel.map(|texel| format!(" --texel {texel}")).unwrap_or_default();
        format!("{texel} --rays {}{}", self.rays, inputs::flags(&self.moving))
    }
}

/// What [`bake`](crate::bake) did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The file that was written.
    pub file: PathBuf,
    /// The meshes that have got a light map.
    pub meshes: usize,
    /// The texels that were lit.
    pub texels: usize,
    /// Their width, in metres.
    pub texel: f64,
    /// The share of the work that was taken over from an interrupted bake.
    pub resumed: f64,
    /// What was left out or approximated.
    pub warnings: Vec<Warning>,
}

impl BakeOptions {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(texel) = self.texel.filter(|texel| !(1e-4..=1e3).contains(texel)) {
            return Err(Error::new(format!("a texel must be from 0.0001 to 1000 m wide, not {texel}")));
        } else if !RAYS.contains(&self.rays) {
            return Err(Error::new(format!(
                "a texel takes {} to {} rays, not {}",
                RAYS.start(),
                RAYS.end(),
                self.rays
            )));
        }
        Ok(())
    }
}

/// Does the work of [`bake`](crate::bake) for a scene that was loaded from the path `scene`.
pub fn bake_loaded(
    loaded: Loaded,
    scene: &Path,
    options: &BakeOptions,
    mut progress: impl FnMut(f64) -> bool,
) -> Result<Option<Baked>> {
    let Loaded { world, mut warnings, problems, .. } = loaded;
    problems.into_iter().next().map_or(Ok(()), Err)?;
    let file = inputs::file_of(scene)?;
    let unfinished = file.with_added_extension("unfinished");
    check_ours(&file, bake::SIGNATURE.as_bytes())?;
    check_ours(&unfinished, journal::SIGNATURE)?;

    let (inputs, place) = (Inputs::of(&world, &options.moving)?, SourceLocation::path(scene));
    if !inputs.pieces.iter().any(|piece| piece.stated.takes_light_map) {
        return Err(
            place.error("nothing can take a light map: that needs a lit mesh of the model shader which stands still")
        );
    }
    let atlas = Atlas::new(&inputs.pieces, &world.content, options.texel, &mut warnings);
    let atlas = atlas.map_err(|error| if error.file().is_some() { error } else { place.error(error) })?;
    let space = Space::new(&atlas);
    let sites = Sites::new(&space);
    let sources = Sources::new(&space, &sites, &inputs);
    if sites.list.is_empty() {
        return Err(place.error("its meshes are too small or too thin for a light map"));
    } else if sources.is_dark() {
        return Err(place.error("there is no light to bake: no lamp, ambient light or glowing surface stands still"));
    }
    let mut baked =
        outline(&atlas, Bake { moving: options.moving.clone(), inputs: inputs.records(&world), ..Bake::default() });

    let failed = |path: &Path, error: io::Error| SourceLocation::path(path).error(format!("cannot write it: {error}"));
    let key = checksum([&baked.write()[..], &options.rays.to_le_bytes(), &atlas.texel.to_le_bytes()]);
    let probes = f64::from(baked.grid.size.iter().product::<u32>()) * f64::from(probes::cost(options.rays));
    let total = sites.list.len() as f64 * f64::from(2 * LINKS + options.rays * 3 / 2) + probes;
    let mut journal = Journal::open(&unfinished, (key, &options.flags()), total, &mut progress)
        .map_err(|error| failed(&unfinished, error))?;
    safe_write::remove_abandoned_of(&file);
    match illuminate(&mut baked, &sources, options.rays, &mut journal) {
        Ok(()) => safe_write::write(&file, &baked.write()).map_err(|error| failed(&file, error))?,
        Err(Halt::Asked) => return Ok(None),
        Err(Halt::Failed(error)) => return Err(failed(&unfinished, error)),
    }
    std::fs::remove_file(&unfinished).map_err(|error| failed(&unfinished, error))?;
    let (meshes, texels, warnings) = (baked.placements.len(), sites.list.len(), warnings.as_slice().to_vec());
    Ok(Some(Baked { file, meshes, texels, texel: atlas.texel, resumed: journal.resumed(), warnings }))
}

/// Adds all but the light.
fn outline(atlas: &Atlas, bake: Bake) -> Bake {
    let mapped = (0..).zip(&atlas.surfaces).filter(|(_, surface)| surface.piece.stated.takes_light_map);
    let placements =
        mapped.map(|(input, it)| Placement { input, layout: it.layout as u32, at: it.at.as_u16vec2().into() });
    let layouts = atlas.layouts.iter().map(|unwrapped| unwrapped.layout.clone()).collect();
    Bake { layouts, placements: placements.collect(), size: atlas.size.into(), grid: probes::plan(atlas), ..bake }
}

fn illuminate(baked: &mut Bake, sources: &Sources, rays: u32, journal: &mut Journal) -> Result<(), Halt> {
    let radiosity = Radiosity::solve(sources, journal)?;
    let mut light = radiosity.light(rays, journal)?;
    probes::measure(&mut baked.grid, sources, &radiosity.given, rays, journal)?;
    seams::stitch(sources, &radiosity, &mut light);
    baked.texels = vec![0; (baked.size[0] * baked.size[1]) as usize];
    for (site, light) in sources.sites.list.iter().zip(light) {
        baked.texels[(site.at.y * baked.size[0] + site.at.x) as usize] = bake::pack(light.into());
    }
    Ok(())
}

/// Refuses to go on if a file that a bake would replace is somebody else's.
fn check_ours(path: &Path, signature: &[u8]) -> Result<()> {
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(SourceLocation::path(path).error(format!("cannot read it: {error}")))
        }
        _ if signature.starts_with(&start) => Ok(()),
        _ => Err(SourceLocation::path(path)
            .error("a bake would replace this file, which no bake has written; move it away first")),
    }
}
