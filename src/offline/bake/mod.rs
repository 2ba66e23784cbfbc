//! The baker: radiosity, stored as a light map and a grid of irradiance probes. It needs no GPU.
//!
//! | Step | Modules |
//! |---|---|
//! | Pick what stands still | `inputs`, `material`, `checksums` |
//! | Lay it out in texels | `unwrap`, `atlas`, `texel_samples` |
//! | Light the texels | `geometry`, `light_sources`, `environment`, `lattice`, `gather`, `radiosity`, run by `solution` in `batches` |
//! | Hide the texels' artefacts | `seams`, `leak_fix`, `patches`, `partition` |
//! | Light the space between | `probes`, `probe_cells`, `probe_walls`, `probe_occluders` |
//! | Give a loaded scene its bake | `attach`, `sky_visibility` |
//!
//! Each ray depends on its texel or probe alone, so any number of cores gives the same bytes.

mod atlas;
mod attach;
mod batches;
mod checksums;
mod environment;
mod gather;
mod geometry;
mod inputs;
pub mod lattice;
mod leak_fix;
mod light_sources;
mod material;
mod partition;
mod patches;
mod probe_cells;
mod probe_occluders;
mod probe_walls;
mod probes;
mod radiosity;
mod seams;
mod sky_visibility;
mod solution;
mod texel_samples;
mod unwrap;

pub use attach::attach;

use crate::{
    model::light::Look,
    scene::{load::Loaded, world::World},
};
use atlas::Atlas;
use batches::{BatchRunner, Interruption};
use geometry::StaticGeometry;
use inputs::BakeInputs;
use light_sources::LightSources;
use solution::{LayerSources, Solver};
use std::{
    fs::File,
    io::{self, Read},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};
use texel_samples::{NEIGHBOURS, TexelSamples};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warning,
    bake::{
        self, AtlasPlacement, Bake, BakeMode, BakeVersion,
        checkpoint::{self, Checkpoint},
        checksum,
    },
    safe_write,
};

/// The limits of a texel's width, in metres.
const TEXEL_WIDTHS: RangeInclusive<f64> = 1e-4..=1e3;
const RAYS: RangeInclusive<u32> = 16..=65_536;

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
    /// Whether lamps and suns stay live, with highlights and shadow maps, so that only their bounces are baked. By default
    /// they do in a scene that is shaded physically.
    pub live_lamps: Option<bool>,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self { texel: None, rays: 128, moving: Vec::new(), live_lamps: None }
    }
}

impl BakeOptions {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(texel) = self.texel.filter(|texel| !TEXEL_WIDTHS.contains(texel)) {
            let [least, most] = [TEXEL_WIDTHS.start(), TEXEL_WIDTHS.end()];
            return Err(Error::new(format!("a texel must be from {least} to {most} m wide, not {texel}")));
        }
        if !RAYS.contains(&self.rays) {
            let [least, most] = [RAYS.start(), RAYS.end()];
            return Err(Error::new(format!("a texel takes {least} to {most} rays, not {}", self.rays)));
        }
        Ok(())
    }

    /// As the command line has them, each after a space.
    fn flags(&self, mode: BakeMode) -> String {
        let texel = self.texel.map(|texel| format!(" --texel {texel}")).unwrap_or_default();
        format!("{texel} --rays {}{}", self.rays, inputs::selection_flags(&self.moving, mode))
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
    /// The width of a texel, in metres.
    pub texel: f64,
    /// The share of the work that was taken over from an interrupted bake.
    pub resumed: f64,
    /// What was left out or approximated.
    pub warnings: Vec<Warning>,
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
    let file = inputs::bake_path(scene)?;
    let checkpoint_file = file.with_added_extension("unfinished");
    check_replaceable(&file, bake::SIGNATURE)?;
    check_replaceable(&checkpoint_file, checkpoint::SIGNATURE)?;

    let place = SourceLocation::path(scene);
    let is_physical = world.look == Look::Physical;
    let mode =
        BakeMode { is_physical, has_live_lamps: options.live_lamps.unwrap_or(is_physical), has_sky: world.has_sky() };
    let inputs = BakeInputs::of(&world, &options.moving, mode)?;
    if !inputs.meshes.iter().any(|mesh| mesh.material.takes_light_map) {
        let cause = "nothing can take a light map: that needs a lit mesh of the model shader which stands still";
        return Err(place.error(cause));
    }
    let atlas = Atlas::new(&inputs.meshes, &world.content, options.texel, &mut warnings);
    let atlas = atlas
        .map_err(|error| if error.file().is_some() { error } else { place.error(&error).with_kind(error.kind()) })?;
    let geometry = StaticGeometry::new(&atlas);
    let mut samples = TexelSamples::new(&geometry);
    let lights = layer_sources(&geometry, &inputs, &world, mode)?;
    if samples.list.is_empty() {
        return Err(place.error("its meshes are too small or too thin for a light map"));
    } else if lights.count() == 0 {
        let cause = "there is no light to bake: no lamp, ambient light, environment or glowing surface stands still";
        return Err(place.error(cause));
    }
    let mut baked = Bake {
        moving: options.moving.clone(),
        inputs: checksums::records(&inputs, &world, BakeVersion::default())?,
        mode,
        has_environment: inputs.environment.is_some() || mode.has_sky,
        ..unlit_bake(&atlas)
    };

    let write_error = |path: &Path, error: io::Error| SourceLocation::path(path).io_error("write it", &error);
    let key = checksum([&baked.write()[..], &options.rays.to_le_bytes(), &atlas.texel.to_le_bytes()]);
    let checkpoint = Checkpoint::open(&checkpoint_file, key, &options.flags(mode));
    let checkpoint = checkpoint.map_err(|error| write_error(&checkpoint_file, error))?;
    let rays_per_solution = samples.list.len() as f64 * f64::from(radiosity::rays_per_sample(options.rays))
        + f64::from(baked.grid.size.iter().product::<u32>()) * f64::from(probes::rays_per_probe(options.rays));
    let total_rays = (samples.list.len() * NEIGHBOURS.len()) as f64 + lights.count() as f64 * rays_per_solution;
    let mut runner = BatchRunner::new(checkpoint, total_rays, &mut progress);
    safe_write::remove_abandoned_of(&file);
    let lit = samples.find_walls(&geometry, &mut runner).and_then(|()| {
        Solver { geometry: &geometry, samples: &samples, rays: options.rays }.illuminate(
            &mut baked,
            &lights,
            &mut runner,
        )
    });
    match lit {
        Ok(()) => safe_write::write(&file, &baked.write()).map_err(|error| write_error(&file, error))?,
        Err(Interruption::Cancelled) => return Ok(None),
        Err(Interruption::Failed(error)) => return Err(write_error(&checkpoint_file, error)),
    }
    std::fs::remove_file(&checkpoint_file).map_err(|error| write_error(&checkpoint_file, error))?;
    Ok(Some(Baked {
        file,
        meshes: baked.placements.len(),
        texels: samples.list.len(),
        texel: atlas.texel,
        resumed: runner.resumed_share(),
        warnings: warnings.as_slice().to_vec(),
    }))
}

/// Returns the layout of a bake's texels and probes, with no light in them yet.
fn unlit_bake(atlas: &Atlas) -> Bake {
    let light_mapped = (0..).zip(&atlas.instances).filter(|(_, instance)| instance.input.material.takes_light_map);
    let placements = light_mapped.map(|(input, instance)| AtlasPlacement {
        input,
        layout: instance.layout as u32,
        at: instance.first_texel.as_u16vec2().into(),
    });
    Bake {
        layouts: atlas.layouts.iter().map(|unwrapped| unwrapped.layout.clone()).collect(),
        placements: placements.collect(),
        size: atlas.size.into(),
        grid: probes::place(atlas),
        ..Bake::default()
    }
}

/// Under a sky, light is kept apart by how it follows the hour.
fn layer_sources(
    geometry: &StaticGeometry,
    inputs: &BakeInputs,
    world: &World,
    mode: BakeMode,
) -> Result<LayerSources> {
    let lights = |is_apart: bool| {
        let lights = inputs.lights.iter().filter(move |light| (mode.has_sky && light.is_photometric()) == is_apart);
        LightSources::of_lights(geometry, lights)
    };
    Ok(LayerSources {
        steady: lights(false).with_surroundings(geometry, inputs, world)?,
        photometric: mode.has_sky.then(|| lights(true)),
        even_sky: mode.has_sky.then(LightSources::even_sky),
    })
}

/// Refuses to go on if a file that a bake would replace was not written by one.
fn check_replaceable(path: &Path, signature: &str) -> Result<()> {
    let place = SourceLocation::path(path);
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(place.io_error("read it", &error)),
        _ if signature.as_bytes().starts_with(&start) => Ok(()),
        _ => {
            let cause = "a bake would replace this file, which no bake has written; move it away first";
            Err(place.error(cause).with_kind(ErrorKind::PermissionDenied))
        }
    }
}
