//! Solves for the light of a bake, and stores it. Under a sky, each of its [layers](SkyLayers) has a solution of its own.

use super::{
    batches::{BatchRunner, Interruption},
    gather::BakeScene,
    geometry::StaticGeometry,
    leak_fix::{LeakFix, Neighbourhood},
    light_sources::LightSources,
    patches::Patcher,
    probes::{self, MeasuredProbes, ProbeLight},
    radiosity::Radiosity,
    seams,
    texel_samples::TexelSamples,
};
use glam::Vec3A;
use vizir_formats::bake::{Bake, BakeLayer, SkyLayers, pack_rgb9e5};

/// A bake's light, by the layers that it goes into.
pub struct LayerSources {
    /// Without a sky this is all light.
    pub steady: LightSources,
    pub photometric: Option<LightSources>,
    pub even_sky: Option<LightSources>,
}

impl LayerSources {
    /// Returns how many solutions it takes.
    pub fn count(&self) -> usize {
        let all = [Some(&self.steady), self.photometric.as_ref(), self.even_sky.as_ref()];
        all.into_iter().flatten().filter(|lights| !lights.is_dark()).count()
    }
}

struct Solution {
    /// By texel sample: as it was gathered, and after the leak fix.
    gathered: Vec<Vec3A>,
    darkened: Vec<Vec3A>,
    probes: ProbeLight,
}

pub struct Solver<'a> {
    pub geometry: &'a StaticGeometry<'a>,
    pub samples: &'a TexelSamples,
    pub rays: u32,
}

impl Solver<'_> {
    pub fn illuminate(
        &self,
        baked: &mut Bake,
        sources: &LayerSources,
        runner: &mut BatchRunner,
    ) -> Result<(), Interruption> {
        // They follow from the geometry, and so are the same in every solution.
        let mut neighbourhoods = Vec::new();
        let mut solve_whole = |lights: Option<&LightSources>| -> Result<_, Interruption> {
            let Some(lights) = lights.filter(|lights| !lights.is_dark()) else { return Ok(None) };
            let radiosity = Radiosity::solve(self.scene(lights), runner)?;
            let gathered = radiosity.final_gather(self.rays, runner)?;
            let probes = MeasuredProbes::new(&baked.grid, self.scene(lights), &radiosity.radiance, self.rays, runner)?;
            neighbourhoods.clone_from(&radiosity.neighbourhoods);
            let probes = probes.light(self.geometry, |face| face.direct() + face.reflected());
            Ok(Some(self.solution(lights, &radiosity, gathered, probes)))
        };
        let steady = solve_whole(Some(&sources.steady))?;
        let photometric = solve_whole(sources.photometric.as_ref())?;
        let [mut direct, mut bounced] = [None, None];
        if let Some(lights) = &sources.even_sky {
            let radiosity = Radiosity::solve(self.scene(lights), runner)?;
            let gathered = radiosity.gather_sky(self.rays, runner)?;
            let probes = MeasuredProbes::new(&baked.grid, self.scene(lights), &radiosity.radiance, self.rays, runner)?;
            let [direct_probes, bounced_probes] =
                [probes::CubeFace::direct, probes::CubeFace::reflected].map(|part| probes.light(self.geometry, part));
            direct = Some(self.solution(lights, &radiosity, gathered.direct, direct_probes));
            bounced = Some(self.solution(lights, &radiosity, gathered.bounced, bounced_probes));
            neighbourhoods = radiosity.neighbourhoods;
        }

        let all: Vec<&Solution> = [&steady, &photometric, &direct, &bounced].into_iter().flatten().collect();
        self.find_walls(baked, self.scene(&sources.steady), &neighbourhoods, &all);
        let [steady, photometric, direct, bounced] =
            [steady, photometric, direct, bounced].map(|solution| solution.map(|it| self.layer(baked, &it)));
        let steady = steady.unwrap_or_else(|| BakeLayer::black(baked));
        baked.texels = steady.texels;
        baked.grid.light = steady.probes;
        for (patch, texels) in baked.patches.iter_mut().zip(steady.patch_texels) {
            patch.texels = texels;
        }
        baked.sky_layers = direct.zip(bounced).map(|(direct, bounced)| SkyLayers { photometric, direct, bounced });
        Ok(())
    }

    fn scene<'a>(&'a self, lights: &'a LightSources) -> BakeScene<'a> {
        BakeScene { geometry: self.geometry, samples: self.samples, lights }
    }

    /// Hides the texels' artefacts.
    fn solution(
        &self,
        lights: &LightSources,
        radiosity: &Radiosity,
        mut gathered: Vec<Vec3A>,
        probes: ProbeLight,
    ) -> Solution {
        seams::stitch(self.scene(lights), radiosity, &mut gathered);
        let mut darkened = gathered.clone();
        LeakFix::new(self.samples, &radiosity.neighbourhoods).apply(&mut darkened);
        Solution { gathered, darkened, probes }
    }

    /// Finds the patches and the divided cells, which all layers share, from the sum of their light.
    fn find_walls(&self, baked: &mut Bake, scene: BakeScene, neighbourhoods: &[Neighbourhood], all: &[&Solution]) {
        let sum = |part: fn(&Solution) -> &Vec<Vec3A>| -> Vec<Vec3A> {
            (0..self.samples.list.len()).map(|sample| all.iter().map(|it| part(it)[sample]).sum()).collect()
        };
        let [gathered, darkened] = [sum(|it| &it.gathered), sum(|it| &it.darkened)];
        baked.patches = Patcher { scene, neighbourhoods, gathered: &gathered, darkened: &darkened }.patches();
        let layers: Vec<_> = all.iter().map(|solution| &solution.probes).collect();
        let walled = probes::walled_cells(&baked.grid, self.geometry, &layers);
        baked.divided_cells = walled.iter().map(|it| it.cell).collect();
        baked.occluders = walled.into_iter().flat_map(|it| it.occluders).collect();
    }

    fn layer(&self, baked: &Bake, solution: &Solution) -> BakeLayer {
        let [width, height] = baked.size;
        let image = |irradiance: &[Vec3A]| {
            let mut texels = vec![0; (width * height) as usize];
            for (sample, &irradiance) in self.samples.list.iter().zip(irradiance) {
                texels[(sample.texel.y * width + sample.texel.x) as usize] = pack_rgb9e5(irradiance.into());
            }
            texels
        };
        let gathered = image(&solution.gathered);
        let corners = |first: u32| [0, 1, width, width + 1].map(|step| gathered[(first + step) as usize]);
        BakeLayer {
            texels: image(&solution.darkened),
            patch_texels: baked.patches.iter().map(|patch| corners(patch.index)).collect(),
            probes: solution.probes.texels(),
        }
    }
}
